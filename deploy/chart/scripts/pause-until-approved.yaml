apiVersion: v1
kind: ConfigMap
metadata:
  name: pause-until-approved
  namespace: karmada-system
  labels:
    holdfast.dev/lua: "true"
data:
  script.lua: |
    -- Nothing is delivered while this label is missing.
    local label = "example.com/approved"

    function Paused(object)
      if (object.metadata.labels or {})[label] == nil then
        return true, "waiting for the label " .. label
      end
      return false
    end
