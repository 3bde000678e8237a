apiVersion: v1
kind: ConfigMap
metadata:
  name: keep-by-prefix
  namespace: karmada-system
  labels:
    holdfast.dev/lua: "true"
data:
  script.lua: |
    -- Keys that begin with the prefix are the member's: to add, to change and to delete.
    local prefix = "local."

    local function isMembers(key)
      return key:sub(1, #prefix) == prefix
    end

    function Retain(desired, observed)
      desired.data = desired.data or {}
      for key in pairs(desired.data) do
        if isMembers(key) then desired.data[key] = nil end
      end
      for key, value in pairs(observed.data or {}) do
        if isMembers(key) then desired.data[key] = value end
      end
      return desired
    end
