apiVersion: v1
kind: ConfigMap
metadata:
  name: keep-yaml-field
  namespace: karmada-system
  labels:
    holdfast.dev/lua: "true"
data:
  script.lua: |
    -- One field inside a YAML file is the member's: its value, or its absence.
    local file, section, field = "application.yaml", "logging", "level"
    local yaml = require("holdfast").yaml

    local function read(text)
      return (yaml.decode(text)[section] or {})[field]
    end

    function Retain(desired, observed)
      local templates, members = (desired.data or {})[file], (observed.data or {})[file]
      if templates and members and read(members) ~= read(templates) then
        desired.data[file] = yaml.set(templates, {section, field}, read(members))
      end
      return desired
    end
