apiVersion: v1
kind: ConfigMap
metadata:
  name: keep-yaml-field
  namespace: karmada-system
  labels:
    holdfast.dev/lua: "true"
data:
  script.lua: |
    -- One field inside a YAML file is the member's. Where it differs from the template's,
    -- the file is written anew, with sorted keys and without comments.
    local file, section, field = "application.yaml", "logging", "level"
    local yaml = require("holdfast").yaml

    function Retain(desired, observed)
      local templates, members = (desired.data or {})[file], (observed.data or {})[file]
      if not templates or not members then return desired end

      local config = yaml.decode(templates)
      local kept = (yaml.decode(members)[section] or {})[field]
      config[section] = config[section] or {}
      if kept ~= nil and kept ~= config[section][field] then
        config[section][field] = kept
        desired.data[file] = yaml.encode(config)
      end
      return desired
    end
