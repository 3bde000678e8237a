package sandbox

import (
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"

	glua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"holdfast.dev/holdfast/interpreter/tree"
)

// kubeModule has the functions that scripts written for Karmada expect.
func (c *Call) kubeModule() glua.LValue {
	return c.state.SetFuncs(c.state.NewTable(), map[string]glua.LGFunction{
		"resourceAdd":             resourceAdd,
		"getResourceQuantity":     getResourceQuantity,
		"accuratePodRequirements": c.accuratePodRequirements,
		"getPodDependencies":      c.getPodDependencies,
	})
}

// hugeQuantity matches a quantity that would take unbounded time or memory to compute with.
var hugeQuantity = regexp.MustCompile(`[eE][-+]?[0-9]{4}|.{100}`)

func quantity(l *glua.LState, text string) resource.Quantity {
	q, err := resource.Quantity{}, resource.ErrFormatWrong
	if !hugeQuantity.MatchString(text) {
		q, err = resource.ParseQuantity(text)
	}
	if err != nil {
		l.RaiseError("got %.40q, want a quantity such as 500m or 2Gi", text)
	}
	return q
}

func quantityArgument(l *glua.LState, n int) resource.Quantity {
	if l.Get(n) == glua.LNil {
		return resource.Quantity{}
	}
	return quantity(l, l.CheckString(n))
}

func resourceAdd(l *glua.LState) int {
	var sum resource.Quantity
	for n := 1; n <= l.GetTop(); n++ {
		sum.Add(quantityArgument(l, n))
	}
	return push(l, glua.LString(sum.String()))
}

func getResourceQuantity(l *glua.LState) int {
	q := quantityArgument(l, 1)
	value := q.AsApproximateFloat64()
	if value < 0 || math.IsInf(value, 0) {
		l.ArgError(1, "want a quantity that is finite and not negative")
	}
	return push(l, glua.LNumber(value))
}

func (c *Call) podSpec(l *glua.LState) tree.Value {
	template, err := c.fromLua(l.CheckTable(1), shapes{}, true)
	raise(l, "the Pod template", err)
	return template.Get("spec")
}

// amounts reads maps of resources. A later map takes precedence.
func amounts(l *glua.LState, lists ...tree.Value) corev1.ResourceList {
	result := corev1.ResourceList{}
	for _, list := range lists {
		for name, value := range list.Fields() {
			text := value.Text()
			if value.Kind() == tree.Number {
				text = string(value.AppendJSON(nil))
			}
			result[corev1.ResourceName(name)] = quantity(l, text)
		}
	}
	return result
}

// podRequest is the sum of the containers, or the largest init container if that is more, plus the
// overhead. A limit stands in for a missing request.
func (c *Call) podRequest(l *glua.LState, spec tree.Value) corev1.ResourceList {
	total := corev1.ResourceList{}
	include := func(list corev1.ResourceList, isInit bool) {
		for name, amount := range list {
			c.meter.step()
			if !isInit {
				amount.Add(total[name])
			}
			if amount.Cmp(total[name]) > 0 {
				total[name] = amount
			}
		}
	}
	for _, field := range []string{"containers", "initContainers"} {
		for _, container := range spec.Get(field).Items() {
			include(amounts(l, container.Get("resources", "limits"), container.Get("resources", "requests")), field == "initContainers")
		}
	}
	include(amounts(l, spec.Get("overhead")), false)
	for _, name := range []corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		if amount, set := total[name]; set {
			total[name] = *resource.NewQuantity(amount.Value(), resource.BinarySI)
		}
	}
	return total
}

func (c *Call) accuratePodRequirements(l *glua.LState) int {
	spec := c.podSpec(l)
	var result tree.Value
	for name, value := range map[string]tree.Value{
		"hardNodeAffinity": spec.Get("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"),
		"nodeSelector":     spec.Get("nodeSelector"),
		"tolerations":      spec.Get("tolerations"),
	} {
		if value.Len() > 0 {
			result = result.With(value, "nodeClaim", name)
		}
	}
	if request := c.podRequest(l, spec); len(request) > 0 {
		text, err := json.Marshal(request)
		raise(l, "accuratePodRequirements", err)
		value, err := tree.Parse(text)
		raise(l, "accuratePodRequirements", err)
		result = result.With(value, "resourceRequest")
	}
	if !result.Exists() {
		return push(l, glua.LNil)
	}
	return c.handOver(l, c.toLua(result, nil))
}

// references maps a field that names another object, with the field around it, to that object's kind.
var references = map[[2]string]string{
	{"configMap", "name"}: "ConfigMap", {"configMapRef", "name"}: "ConfigMap", {"configMapKeyRef", "name"}: "ConfigMap",
	{"secret", "name"}: "Secret", {"secret", "secretName"}: "Secret", {"secretRef", "name"}: "Secret",
	{"secretKeyRef", "name"}: "Secret", {"imagePullSecrets", "name"}: "Secret", {"azureFile", "secretName"}: "Secret",
	{"nodePublishSecretRef", "name"}: "Secret", {"spec", "serviceAccountName"}: "ServiceAccount",
	{"persistentVolumeClaim", "claimName"}: "PersistentVolumeClaim",
}

func (c *Call) getPodDependencies(l *glua.LState) int {
	spec, namespace := c.podSpec(l), tree.NewString(l.OptString(2, "default"))
	found := map[string]tree.Value{}
	var visit func(outer string, v tree.Value)
	visit = func(outer string, v tree.Value) {
		c.meter.step()
		for _, item := range v.Items() {
			visit(outer, item)
		}
		for field, value := range v.Fields() {
			kind, name := references[[2]string{outer, field}], value.Text()
			if kind != "" && name != "" && (kind != "ServiceAccount" || name != "default") {
				found[kind+"/"+name] = tree.NewMap(map[string]tree.Value{
					"apiVersion": tree.NewString("v1"), "kind": tree.NewString(kind), "namespace": namespace, "name": value,
				})
			}
			visit(field, value)
		}
	}
	if visit("spec", spec); len(found) == 0 {
		return push(l, glua.LNil)
	}
	var list []tree.Value
	for _, key := range slices.Sorted(maps.Keys(found)) {
		list = append(list, found[key])
	}
	return c.handOver(l, c.toLua(tree.NewList(list...), nil))
}
