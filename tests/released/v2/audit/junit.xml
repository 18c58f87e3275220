<?xml version='1.0' encoding='utf-8'?>
<testsuites tests="9" failures="0" errors="0">
  <testsuite tests="9" failures="0" errors="0" name="phigate.audit" skipped="0">
    <properties>
      <property name="verdict" value="PASSED: no leak found in 2 files" />
      <property name="scope" value="Patients with a leak: 0 of 1 assessed (95% interval 0%–79.3%). The audit found 11 of 11 small identifiers that it planted on 3 pictures of this release (100%, 95% interval 74.1%–100%). It would miss real ones about as often. Faces are not checked. The headers name 0 head scans, from which a face may be rebuilt." />
      <property name="report_digest" value="1e477e4277de6505ab573a44116328f435fa15bafbe31b9c6396b9e603b171c9" />
    </properties>
    <testcase classname="audit" name="complete">
      <system-out>2 of 2 files were checked; there must be some, and all must be</system-out>
    </testcase>
    <testcase classname="audit" name="critical_burned_in">
      <system-out>0 patients show an identifier in a picture; no file may</system-out>
    </testcase>
    <testcase classname="audit" name="document_any_phi">
      <system-out>0 files hold an identifier anywhere; none may</system-out>
    </testcase>
    <testcase classname="audit" name="assessment">
      <system-out>0 files could not be assessed; all must be</system-out>
    </testcase>
    <testcase classname="audit" name="text_reviewed">
      <system-out>0 groups of text await a decision; none may</system-out>
    </testcase>
    <testcase classname="audit" name="originals_read">
      <system-out>0 originals could not be read, so their values were not looked for; all must be</system-out>
    </testcase>
    <testcase classname="audit" name="something_to_find">
      <system-out>the originals hold 20 identifiers; there must be some</system-out>
    </testcase>
    <testcase classname="audit" name="utility">
      <system-out>1 of 1 patients have no damaged file; at least 95% must</system-out>
    </testcase>
    <testcase classname="audit" name="files_intact">
      <system-out>headers, frames or slides are damaged in 0 ways; they may be in none</system-out>
    </testcase>
  </testsuite>
</testsuites>
