-- Orthanc as a gateway: anonymize each patient with the default profile, and forward the copy.
function OnStablePatient(id, tags, metadata)
  if metadata["AnonymizedFrom"] == nil then
    local copy = ParseJson(RestApiPost("/patients/" .. id .. "/anonymize", "{}"))
    RestApiPost("/modalities/phigate/store", copy["ID"])
  end
end
