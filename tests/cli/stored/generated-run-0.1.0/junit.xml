<?xml version='1.0' encoding='utf-8'?>
<testsuites tests="17" failures="2" errors="0" skipped="2">
  <testsuite tests="17" failures="2" errors="0" skipped="2" name="phigate.openphi_vision">
    <properties>
      <property name="verdict" value="FAILED (scope: 2 of 7 tracks): gates not met: utility" />
      <property name="scope" value="Scope: only document, image; not dicom_preview, wsi_label_and_overview, ocr_conflict, mixed_language, cross_document. The tool makes no hold decisions, so hold quality is reported and not gated. The candidate ran with no network (enforced)." />
      <property name="report_digest" value="403a9eaf7edaf2da4a9089fdfc0d6d3ad7e27f330c8b8b2491fb38e31abc323c" />
    </properties>
    <testcase classname="run" name="complete">
      <system-out>2 of 2 cases ran; all must</system-out>
    </testcase>
    <testcase classname="run" name="distinct_cases">
      <system-out>0 cases repeat another's id or inputs; none may</system-out>
    </testcase>
    <testcase classname="run" name="claimed_exports">
      <system-out>0 files or folders among the exports belong to no case and were not inspected; none may</system-out>
    </testcase>
    <testcase classname="document" name="case_count">
      <system-out>1 cases ran; at least 1 must</system-out>
    </testcase>
    <testcase classname="document" name="critical_burned_in">
      <system-out>0 of 1 assessed cases show an identifier in a picture; none may</system-out>
    </testcase>
    <testcase classname="document" name="document_any_phi">
      <system-out>0 of 1 assessed cases hold an identifier anywhere; none may</system-out>
    </testcase>
    <testcase classname="document" name="assessment">
      <system-out>1 cases were assessed and 0 failed; some must be assessed and none may fail</system-out>
    </testcase>
    <testcase classname="document" name="utility">
      <failure message="0 of 1 cases kept their clinical content; at least 95% must" />
      <system-out>0 of 1 cases kept their clinical content; at least 95% must</system-out>
    </testcase>
    <testcase classname="document" name="quality">
      <skipped message="1 of 1 cases got the right hold decision; at least 95% must" />
      <system-out>1 of 1 cases got the right hold decision; at least 95% must</system-out>
    </testcase>
    <testcase classname="document" name="abstention">
      <system-out>0 of 1 cases were abstained on; at most 5% may</system-out>
    </testcase>
    <testcase classname="image" name="case_count">
      <system-out>1 cases ran; at least 1 must</system-out>
    </testcase>
    <testcase classname="image" name="critical_burned_in">
      <system-out>0 of 1 assessed cases show an identifier in a picture; none may</system-out>
    </testcase>
    <testcase classname="image" name="document_any_phi">
      <system-out>0 of 1 assessed cases hold an identifier anywhere; none may</system-out>
    </testcase>
    <testcase classname="image" name="assessment">
      <system-out>1 cases were assessed and 0 failed; some must be assessed and none may fail</system-out>
    </testcase>
    <testcase classname="image" name="utility">
      <failure message="0 of 1 cases kept their clinical content; at least 95% must" />
      <system-out>0 of 1 cases kept their clinical content; at least 95% must</system-out>
    </testcase>
    <testcase classname="image" name="quality">
      <skipped message="1 of 1 cases got the right hold decision; at least 95% must" />
      <system-out>1 of 1 cases got the right hold decision; at least 95% must</system-out>
    </testcase>
    <testcase classname="image" name="abstention">
      <system-out>0 of 1 cases were abstained on; at most 5% may</system-out>
    </testcase>
  </testsuite>
</testsuites>
