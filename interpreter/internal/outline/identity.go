package outline

import (
	"slices"
	"strings"
)

// An item is one side's node among its siblings.
type item struct {
	node  *Node
	entry *entry
	// id is the node's ID, or one that was found in its content.
	id string
	// key is equal for items that are the same setting by their name, or if they have none, by their content.
	key uint64
	// partner is the position of the base's item that this one stands for, or -1.
	partner int32
	// after is, for an item without a partner, the base's position of the last one above it that has.
	after int32

	repeats bool
	// anonymous is set for a repeating node without an id, and weak for an id that is only probably one.
	anonymous, weak bool
	// renames is set if the item is also known by its content, as Node.Renames says.
	renames bool
	// guessed is set if the item stands for its partner only because it stands in its place.
	guessed bool
}

// identify gives each item its key.
func (s *siblings) identify() {
	groups := map[string]*group{}
	for _, items := range s.items {
		for _, it := range items {
			if it.node.Repeats && groups[it.node.Name] == nil {
				groups[it.node.Name] = new(group)
			}
		}
	}
	for side, items := range s.items {
		for i := range items {
			it := &items[i]
			if g := groups[it.node.Name]; g != nil && it.node.Kind != Comment {
				if it.repeats = true; it.node.ID == "" {
					g[side] = append(g[side], it)
				}
			}
			it.id, it.renames = it.node.ID, it.node.Renames
		}
	}
	for _, g := range groups {
		if s.positional {
			g.nameFlags()
		} else if g.nameAssignments(); g.sample() != nil {
			g.nameByField()
		}
	}
	for _, items := range s.items {
		for i := range items {
			switch it := &items[i]; {
			case it.node.Kind == Comment:
				it.key = hash("#", "", it.node.Value)
			case it.repeats && it.id == "":
				it.key, it.anonymous = it.node.Sum(), true
			default:
				it.key = hash(it.node.Name, it.id)
			}
		}
	}
}

// A group is the repeating items of one Name that have no ID, by side.
type group [3][]*item

func (g *group) each(visit func(*item)) {
	for _, items := range g {
		for _, it := range items {
			visit(it)
		}
	}
}

// sample returns the first Map.
func (g *group) sample() (first *Node) {
	g.each(func(it *item) {
		if first == nil && it.node.Kind == Map {
			first = it.node
		}
	})
	return first
}

func plain(value string) string { return strings.TrimPrefix(value, StringMark) }

// nameAssignments names words such as LOG_LEVEL=debug and --port=80 by what they set.
func (g *group) nameAssignments() {
	g.each(func(it *item) {
		name, _, assigns := strings.Cut(plain(it.node.Value), "=")
		if assigns && it.node.Kind == Leaf && name != "" && len(name) < 80 && !strings.ContainsAny(name, " \t\n/:?") {
			it.id = name
		}
	})
}

// nameFlags names the flags of a command, and the word that follows each. A flag that stands more
// than once names nothing.
func (g *group) nameFlags() {
	repeated := map[string]bool{}
	for _, items := range g {
		seen, flag := map[string]bool{}, ""
		for _, it := range items {
			word := plain(it.node.Value)
			name, _, hasValue := strings.Cut(word, "=")
			if len(name) < 2 || name[0] != '-' || name == "--" || it.node.Kind != Leaf || strings.ContainsAny(name, " \n") {
				if flag != "" {
					it.id, flag = flag+" value", ""
				}
				continue
			}
			if it.id, flag = name, name; hasValue {
				flag = ""
			}
			repeated[name], seen[name] = repeated[name] || seen[name], true
		}
	}
	g.each(func(it *item) {
		if word := plain(it.node.Value); repeated[strings.TrimSuffix(it.id, " value")] {
			if it.id = ""; strings.HasPrefix(word, "-") && strings.Contains(word, "=") {
				it.id = word
			}
		}
	})
}

// The fields that identify an item, the likeliest first.
var (
	// names do so even where a list has one twice, or some items without.
	names = strings.Fields("name job_name jobname rolearn userarn alert record id uid key")
	// weakNames do so if no two items have the same.
	weakNames = strings.Fields("username user login email hostname host domain title topic url path mountpath " +
		"address ip cidr containerport role port ref receiver")
	// addresses say where an item points, and change while it stays the same item.
	addresses = strings.Fields("url uri address endpoint server port containerport")
	// neverNames describe an item. They can differ in all items of a short list by chance.
	neverNames = strings.Fields("action type kind operator effect protocol scheme level severity method value mode " +
		"regex replacement separator description comment summary enabled version timeout interval for")
)

func fieldName(n *Node) string { return strings.ToLower(strings.TrimPrefix(n.Name, "@")) }

// field returns the value of a node's leaf, and "" if it has none.
func field(n *Node, name string) string {
	for _, child := range n.Children {
		if child.Kind == Leaf && child.Name == name {
			return child.Value
		}
	}
	return ""
}

// nameByField finds the field that tells the items of a list apart.
func (g *group) nameByField() {
	const mostFields = 32
	var unique []*Node
	for _, child := range g.sample().Children[:min(len(g.sample().Children), mostFields)] {
		isCandidate := isName(child) || slices.Contains(weakNames, fieldName(child)) ||
			strings.HasPrefix(child.Value, StringMark) && !slices.Contains(neverNames, fieldName(child))
		if child.Kind == Leaf && isCandidate && g.isUnique(child.Name) {
			unique = append(unique, child)
		}
	}
	slices.SortStableFunc(unique, func(a, b *Node) int { return rank(a) - rank(b) })

	hasNames := false
	if len(unique) == 0 || !isName(unique[0]) {
		g.each(func(it *item) {
			var best *Node
			for _, child := range it.node.Children {
				if isName(child) && (best == nil || rank(child) < rank(best)) {
					best = child
				}
			}
			if best != nil {
				it.id, hasNames = label(best.Name, best.Value), true
			}
		})
	}
	if hasNames || len(unique) == 0 {
		return
	}
	name, weak := unique[0].Name, !isName(unique[0])
	renames := slices.Contains(addresses, fieldName(unique[0]))
	if weak && slices.ContainsFunc(unique[1:], func(other *Node) bool { return g.contradict(name, other.Name) }) {
		return
	}
	g.each(func(it *item) { it.id, it.weak, it.renames = label(name, field(it.node, name)), weak, renames })
}

func label(name, value string) string { return "[" + name + "=" + plain(value) + "]" }

func isName(n *Node) bool { return n.Kind == Leaf && slices.Contains(names, fieldName(n)) }

func rank(n *Node) int {
	name := fieldName(n)
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	if i := slices.Index(weakNames, name); i >= 0 {
		return 2*len(names) + i
	}
	if strings.HasSuffix(name, "name") || strings.HasSuffix(name, "_id") || strings.HasSuffix(n.Name, "Id") {
		return len(names)
	}
	return 2*len(names) + len(weakNames)
}

// isUnique reports whether every item has the field, and no two of one side have the same value in it.
func (g *group) isUnique(name string) bool {
	for _, items := range g {
		seen := make(map[string]bool, len(items))
		for _, it := range items {
			value := field(it.node, name)
			if value == "" || seen[value] {
				return false
			}
			seen[value] = true
		}
	}
	return true
}

// contradict reports whether two unique fields would pair the items in different ways.
func (g *group) contradict(a, b string) bool {
	for _, items := range g[member:] {
		byA, byB := map[string]*item{}, map[string]*item{}
		for _, it := range items {
			byA[field(it.node, a)], byB[field(it.node, b)] = it, it
		}
		claimed := map[*item]*item{}
		for _, old := range g[base] {
			x, y := byA[field(old.node, a)], byB[field(old.node, b)]
			if x != nil && y != nil && x != y || claimed[x] != nil && x != nil || claimed[y] != nil && y != nil {
				return true
			}
			claimed[x], claimed[y] = old, old
		}
	}
	return false
}
