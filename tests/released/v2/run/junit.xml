<?xml version='1.0' encoding='utf-8'?>
<testsuites tests="18" failures="4" errors="0">
  <testsuite tests="18" failures="4" errors="0" name="phigate.openphi_vision" skipped="2">
    <properties>
      <property name="verdict" value="FAILED (scope: 2 of 7 tracks): identifiers leaked in 2 of 2 assessed cases" />
      <property name="tool" value="cp 1.0" />
      <property name="scope" value="Scope: only image, ocr_conflict; not document, dicom_preview, wsi_label_and_overview, mixed_language, cross_document. Not tested: 17 of Safe Harbor's 18 identifiers, faces and biometrics among them; DICOM, JPEG, TIFF, PDF, slides, video; 657 of 657 PS3.15 attributes; 36 of 38 hiding places; 82 of 82 conditions. The tool makes no hold decisions, so none were tested. The tool ran with no network (enforced)." />
      <property name="report_digest" value="e2c7f84f80cef82e2050feb085c1d012246b5e53f9d8f74c9496366ca458df8c" />
    </properties>
    <testcase classname="run" name="complete">
      <system-out>2 of 2 cases ran; all must</system-out>
    </testcase>
    <testcase classname="run" name="distinct_cases">
      <system-out>0 cases repeat another's id or inputs; none may</system-out>
    </testcase>
    <testcase classname="run" name="claimed_exports">
      <system-out>0 files belong to no case and could not be cleared; none may</system-out>
    </testcase>
    <testcase classname="run" name="something_to_find">
      <system-out>the cases hold 4 identifiers; there must be some</system-out>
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
      <system-out>1 cases were assessed and 0 could not be; every export must be</system-out>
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
      <system-out>1 cases were assessed and 0 could not be; every export must be</system-out>
    </testcase>
    <testcase classname="ocr_conflict" name="utility">
      <system-out>1 of 1 cases kept their clinical content; at least 95% must</system-out>
    </testcase>
    <testcase classname="ocr_conflict" name="quality">
      <skipped message="0 of 1 cases got the right hold decision; at least 95% must" />
      <system-out>0 of 1 cases got the right hold decision; at least 95% must</system-out>
    </testcase>
    <testcase classname="ocr_conflict" name="abstention">
      <system-out>0 of 1 cases were abstained on; at most 5% may</system-out>
    </testcase>
  </testsuite>
</testsuites>
