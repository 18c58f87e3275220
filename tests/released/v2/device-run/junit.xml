<?xml version='1.0' encoding='utf-8'?>
<testsuites tests="17" failures="0" errors="0">
  <testsuite tests="17" failures="0" errors="0" name="phigate.edge_health" skipped="0">
    <properties>
      <property name="status" value="passed" />
      <property name="tier" value="cpu" />
      <property name="report_digest" value="d525e9411022f7f3d3d920403b8c184ee71a73bf7eb477b0e87740f88861f1c6" />
    </properties>
    <testcase classname="edge_health.cpu" name="tier_available">
      <system-out>The tier was not refused.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="not_cancelled">
      <system-out>Cancellations: 0; the limit is at most 0.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="measurement">
      <system-out>Faults in bindings, workload or sensors: 0; the limit is at most 0.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="critical_burned_in">
      <system-out>Cases with a burned-in leak in the worst run: 0; the limit is at most 0.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="document_any_phi">
      <system-out>Cases with any leak in the worst run: 0; the limit is at most 0.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="failed_units">
      <system-out>Failed cases in the worst run: 0; the limit is at most 0.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="assessed_units">
      <system-out>Assessed cases in the worst run: 2; the limit is at least 1.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="quality">
      <system-out>Lowest quality rate: 100%; the limit is at least 95%.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="utility">
      <system-out>Lowest utility rate: 100%; the limit is at least 95%.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="abstention">
      <system-out>Highest abstention rate: 0%; the limit is at most 5%.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="repeat_parity">
      <system-out>Runs whose output is unlike the first run's: 0; the limit is at most 0.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="reference_parity">
      <system-out>Runs whose output is unlike the reference: 0; the limit is at most 0.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="memory_evidence">
      <system-out>Samples without process memory: 0; the limit is at most 0.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="memory">
      <system-out>Highest process memory: 47.5 MiB; the limit is at most 136.0 MiB.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="trials">
      <system-out>Timed trials: 3; the limit is at least 3.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="latency">
      <system-out>Slowest trial: 3.219 ms; the limit is at most 2,100 ms.</system-out>
    </testcase>
    <testcase classname="edge_health.cpu" name="throughput">
      <system-out>Lowest throughput: 621.4 cases/s; the limit is at least 0.95 cases/s.</system-out>
    </testcase>
  </testsuite>
</testsuites>
