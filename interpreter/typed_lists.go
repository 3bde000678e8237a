package interpreter

import "holdfast.dev/holdfast/interpreter/tree"

// itemKeys are the fields that identify list items in Kubernetes' APIs. The first that is set counts.
var itemKeys = []string{"name", "mountPath", "devicePath", "containerPort", "port", "key", "topologyKey", "ip", "host", "path", "type"}

// matchItems returns, for each item of after, the index of the item of before that it came from,
// or -1. Both lists were written by one Go type, so equal items are spelled alike.
func matchItems(before, after []tree.Value) []int {
	unchanged := map[string][]int{}
	for j, item := range before {
		text := string(item.AppendJSON(nil))
		unchanged[text] = append(unchanged[text], j)
	}
	origins, taken := make([]int, len(after)), make([]bool, len(before))
	for i, item := range after { // Of several equal items, one that has not moved is itself.
		if origins[i] = -1; len(before) == len(after) && item.SpelledLike(before[i]) {
			origins[i], taken[i] = i, true
		}
	}
	for i, item := range after {
		text := string(item.AppendJSON(nil))
		for origins[i] < 0 && len(unchanged[text]) > 0 {
			j := unchanged[text][0]
			if unchanged[text] = unchanged[text][1:]; !taken[j] {
				origins[i], taken[j] = j, true
			}
		}
	}
	for i, item := range after {
		if origins[i] >= 0 || item.Kind() != tree.Map {
			continue
		}
		best := 0
		for j := range before {
			if taken[j] {
				continue
			}
			if score := likeness(before[j], item, i == j && len(before) == len(after)); score > best {
				best, origins[i] = score, j
			}
		}
		if best > 0 {
			taken[origins[i]] = true
		}
	}
	return origins
}

// likeness is 0 for items that have different keys or nothing in common. A shared field counts
// for more than the position.
func likeness(a, b tree.Value, samePosition bool) int {
	for _, key := range itemKeys {
		if x, y := a.Get(key), b.Get(key); x.Exists() && y.Exists() {
			if !x.Equal(y) {
				return 0
			}
			break
		}
	}
	score := 0
	if samePosition {
		score++
	}
	for name, value := range a.Fields() {
		if !isEmpty(value) && value.Equal(b.Get(name)) {
			score += 2
		}
	}
	return score
}
