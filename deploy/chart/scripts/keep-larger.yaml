apiVersion: v1
kind: ConfigMap
metadata:
  name: keep-larger
  namespace: karmada-system
  labels:
    holdfast.dev/lua: "true"
data:
  script.lua: |
    -- A member may raise this number, but not take it below the template's.
    local key = "max-connections"

    function Retain(desired, observed)
      local templates = tonumber((desired.data or {})[key] or "")
      local members = tonumber((observed.data or {})[key] or "")
      if templates and members and members > templates then
        desired.data[key] = observed.data[key]
      end
      return desired
    end
