<?xml version='1.0' encoding='utf-8'?>
<testsuites tests="17" failures="4" errors="0" skipped="2">
  <testsuite tests="17" failures="4" errors="0" skipped="2" name="phigate.openphi_vision">
    <properties>
      <property name="verdict" value="FAILED on 2 of 7 tracks: identifiers leaked in 2 of 2 assessed cases" />
      <property name="scope" value="Scope: only image, ocr_conflict; not document, dicom_preview, wsi_label_and_overview, mixed_language, cross_document. The tool makes no hold decisions, so hold quality is reported and not gated. The candidate ran with no network (enforced)." />
      <property name="report_digest" value="a4dc3f46ac761be7880557be07980865eb53cdb47e7557b99063df8839c34020" />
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
    <testcase classname="image" name="case_count">
      <system-out>1 cases ran; at least 1 must</system-out>
    </testcase>
    <testcase classname="image" name="critical_burned_in">
      <failure message="1 of 1 assessed cases show an identifier in a picture; none may" />
      <system-out>1 of 1 assessed cases show an identifier in a picture; none may</system-out>
    </testcase>
    <testcase classname="image" name="document_any_phi">
      <failure message="1 of 1 assessed cases hold an identifier anywhere; none may" />
      <system-out>1 of 1 assessed cases hold an identifier anywhere; none may</system-out>
    </testcase>
    <testcase classname="image" name="assessment">
      <system-out>1 cases were assessed and 0 failed; some must be assessed and none may fail</system-out>
    </testcase>
    <testcase classname="image" name="utility">
      <system-out>1 of 1 cases kept their clinical content; at least 95% must</system-out>
    </testcase>
    <testcase classname="image" name="quality">
      <skipped message="1 of 1 cases got the right hold decision; at least 95% must" />
      <system-out>1 of 1 cases got the right hold decision; at least 95% must</system-out>
    </testcase>
    <testcase classname="image" name="abstention">
      <system-out>0 of 1 cases were abstained on; at most 5% may</system-out>
    </testcase>
    <testcase classname="ocr_conflict" name="case_count">
      <system-out>1 cases ran; at least 1 must</system-out>
    </testcase>
    <testcase classname="ocr_conflict" name="critical_burned_in">
      <failure message="1 of 1 assessed cases show an identifier in a picture; none may" />
      <system-out>1 of 1 assessed cases show an identifier in a picture; none may</system-out>
    </testcase>
    <testcase classname="ocr_conflict" name="document_any_phi">
      <failure message="1 of 1 assessed cases hold an identifier anywhere; none may" />
      <system-out>1 of 1 assessed cases hold an identifier anywhere; none may</system-out>
    </testcase>
    <testcase classname="ocr_conflict" name="assessment">
      <system-out>1 cases were assessed and 0 failed; some must be assessed and none may fail</system-out>
    </testcase>
    <testcase classname="ocr_conflict" name="utility">
      <system-out>1 of 1 cases kept their clinical content; at least 95% must</system-out>
    </testcase>
    <testcase classname="ocr_conflict" name="quality">
      <skipped message="1 of 1 cases got the right hold decision; at least 95% must" />
      <system-out>1 of 1 cases got the right hold decision; at least 95% must</system-out>
    </testcase>
    <testcase classname="ocr_conflict" name="abstention">
      <system-out>0 of 1 cases were abstained on; at most 5% may</system-out>
    </testcase>
  </testsuite>
</testsuites>
