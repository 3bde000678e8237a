-- Each line fails with its number if the library gives another result. Results are joined by commas.
local hf, kube = require("holdfast"), require("kube")

local function is(want, ...)
  local got = {}
  for i = 1, select("#", ...) do got[i] = tostring((select(i, ...))) end
  if table.concat(got, ",") ~= want then error("got " .. table.concat(got, ","), 2) end
end

function Paused()
  is("nil,nil,nil,nil,nil,nil,nil,nil,nil", io, debug, load, loadstring, dofile, os.execute, os.getenv, os.exit, package)
  is("1970-01-02,true", os.date("!%Y-%m-%d", 86400), os.time() > 0)
  is("a1b,x,meta", "a" .. 1 .. "b", "" .. unpack({"x", "y"}), "a" .. setmetatable({}, {__concat = function() return "meta" end}))
  is("false,handled", xpcall(error, function() return "handled" end))
  is("true,1,2", pcall(function() return 1, 2 end))
  local list = {3, 1, 2}
  table.sort(list)
  is("1-2-3", table.concat(list, "-"))

  is("ababab,llo,", ("ab"):rep(3), ("hello"):sub(-3), ("hello"):sub(4, 2))
  is(' 3.14|007|a  |ff|"a\\"b"|%|0.1', ("%5.2f|%03d|%-3s|%x|%q|%%|%g"):format(3.14159, 7, "a", 255, 'a"b', 0.1))
  is("2,2", ("a.b"):find(".", 1, true))
  is("3,4,l", ("hello"):find("(l)%1"))
  is("nil", ("hello"):find("^e"))
  is("key,some value", (" key = some value "):match("^%s*(%w+)%s*=%s*(.-)%s*$"))
  is("3,5", ("flaaap"):match("()aa()"))
  is("(a(b))", ("x(a(b))y"):match("%b()"))
  is("]-", ("a]-b"):match("[]-]+"))
  is("B1", ("aB1c"):match("[^%l]+"))
  is("ac", ("ac"):match("ab?c"))
  is("-a-b-c-,4", ("abc"):gsub("", "-"))
  is("world hello,1", ("hello world"):gsub("(%w+) (%w+)", "%2 %1"))
  is("1 $b,2", ("$a $b"):gsub("%$(%w+)", {a = 1}))
  is("A b,1", ("a b"):gsub("%w", string.upper, 1))
  is("X cat-X,2", ("at cat-at"):gsub("%f[%w]at", "X"))
  is("baa,1", ("aaa"):gsub("^a", "b"))
  local found = {}
  for key, value in ("a=1, b=2"):gmatch("(%w+)=(%w+)") do found[#found + 1] = key .. value end
  is("a1,b2", unpack(found))
  is("false", (pcall(string.find, "a", "[a")))

  is("eu,true,false", hf.cluster(), hf.glob("a.*", "a.b/c"), hf.glob("[!a]", "a"))
  is("aGk=,hi", hf.base64.encode("hi"), hf.base64.decode("aGk="))
  local json = '{"a":[1,null,{}],"b":[],"big":9007199254740993,"n":null}'
  is(json, hf.json.encode(hf.json.decode(json)))
  is(json, hf.json.encode(hf.yaml.decode(hf.yaml.encode(hf.json.decode(json)))))
  is('a:\n  k: 31\nb:\n  k: 31\n  "on": "1.0"\n', hf.yaml.encode(hf.yaml.decode("a: &a {k: 0x1f}\r\nb: {<<: *a, on: '1.0'}\r\n")))
  local text = "# top\nssl: on\nmode: 0644\nlog:\n  level: info # why\n  80: web\n"
  is((text:gsub("info", "debug")), hf.yaml.set(text, {"log", "level"}, "debug"))
  is((text:gsub("  80: web\n", "")), hf.yaml.set(text, {"log", 80}, nil))
  is(text .. "a:\n  b: 1\n", hf.yaml.set(text, {"a", "b"}, 1))

  is("1500m,0.5", kube.resourceAdd("1", nil, "500m"), kube.getResourceQuantity("500m"))
  local pod = {spec = {
    nodeSelector = {zone = "a"}, serviceAccountName = "default", imagePullSecrets = {{name = "pull"}},
    initContainers = {{resources = {requests = {cpu = "2"}}}},
    containers = {
      {resources = {limits = {cpu = "1", memory = "1Gi"}}, envFrom = {{configMapRef = {name = "env"}}}},
      {resources = {requests = {memory = "1Gi"}}},
    },
  }}
  is('{"nodeClaim":{"nodeSelector":{"zone":"a"}},"resourceRequest":{"cpu":"2","memory":"2Gi"}}', hf.json.encode(kube.accuratePodRequirements(pod)))
  local needs = kube.getPodDependencies(pod, "shop")
  is("2,ConfigMap,env,shop,pull", #needs, needs[1].kind, needs[1].name, needs[1].namespace, needs[2].name)
  return false
end
