package outline

// features returns a fingerprint for each leaf below a node, of its value and the names above it.
func features(n *Node) map[uint64]bool {
	set := map[uint64]bool{}
	var collect func(n *Node, above uint64)
	collect = func(n *Node, above uint64) {
		for _, child := range n.Children {
			if child.isParent() {
				collect(child, mix(above, hash(child.Name, child.ID, child.Value)))
			} else if child.Kind == Leaf {
				set[mix(above, child.Sum())] = true
			}
		}
	}
	collect(n, 0)
	return set
}

// likeness returns how much of old is still in n, from 0 to 1.
func likeness(old, n *Node) float64 {
	if old.Kind != n.Kind {
		return 0
	}
	if !old.isParent() {
		a, b := old.ID+plain(old.Value), n.ID+plain(n.Value)
		head, tail := 0, 0
		for head < min(len(a), len(b)) && a[head] == b[head] {
			head++
		}
		for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
			tail++
		}
		return float64(head+tail) / float64(max(len(a), len(b), 1))
	}
	before, after, shared := features(old), features(n), 0
	for feature := range before {
		if after[feature] {
			shared++
		}
	}
	return float64(shared) / float64(max(len(before), 1))
}

// pairByLikeness pairs parents that no name tells apart. A pair has values that no sibling of either
// has, has none that points to another pair, and has at least half of the older one's values in common.
func (s *siblings) pairByLikeness(side side) {
	old, items := s.items[base], s.items[side]
	kin := func(it *item) uint64 {
		if it.anonymous {
			return hash(it.node.Name)
		}
		return it.key
	}
	lost, wanted := map[uint64]bool{}, map[uint64]bool{}
	for i := range old {
		if !s.claimed[side][i] && old[i].node.isParent() {
			lost[kin(&old[i])] = true
		}
	}
	for i := 0; len(lost) > 0 && i < len(items); i++ {
		if it := &items[i]; it.isFree() && it.node.isParent() && lost[kin(it)] {
			wanted[kin(it)] = true
		}
	}
	if len(wanted) == 0 {
		return
	}
	const several = -1
	note := func(owners map[uint64]int, key uint64, i int) {
		if earlier, seen := owners[key]; seen && earlier != i {
			i = several
		}
		owners[key] = i
	}
	ownersIn := func(items []item) map[uint64]int {
		owners := map[uint64]int{}
		for i := range items {
			if it := &items[i]; wanted[kin(it)] {
				for feature := range features(it.node) {
					note(owners, feature^kin(it), i)
				}
			}
		}
		return owners
	}
	before, after := ownersIn(old), ownersIn(items)
	successor, predecessor := map[uint64]int{}, map[uint64]int{}
	for feature, i := range after {
		if j, shared := before[feature]; shared && i != several && j != several {
			note(successor, uint64(j), i)
			note(predecessor, uint64(i), j)
		}
	}
	for j, i := range successor {
		if i != several && predecessor[uint64(i)] == int(j) && items[i].isFree() && !s.claimed[side][j] && likeness(old[j].node, items[i].node) >= 0.5 {
			s.link(side, i, int(j))
		}
	}
}

// pairByPlace pairs what a side added with what it removed at the same place, as a guess.
func (s *siblings) pairByPlace(side side) {
	type spot struct {
		name    string
		comment bool
		// after is the base's position of the last sibling that both have.
		after int32
	}
	spots := func(items []item, partner func(i int) int32, found func(spot, int)) {
		afterSetting, afterAny := int32(-1), int32(-1)
		for i, it := range items {
			switch p := partner(i); {
			case p >= 0 && it.node.Kind == Comment:
				afterAny = p
			case p >= 0:
				afterSetting, afterAny = p, p
			case it.node.Kind == Comment:
				found(spot{"", true, afterAny}, i)
			default:
				found(spot{it.node.Name, false, afterSetting}, i)
			}
		}
	}
	old, items := s.items[base], s.items[side]
	removed, added := map[spot][]int{}, map[spot][]int{}
	spots(old, func(i int) int32 {
		if s.claimed[side][i] {
			return int32(i)
		}
		return -1
	}, func(at spot, i int) { removed[at] = append(removed[at], i) })
	spots(items, func(i int) int32 { return items[i].partner }, func(at spot, i int) {
		if items[i].isFree() && removed[at] != nil {
			added[at] = append(added[at], i)
		}
	})
	for at, own := range added {
		s.pairRun(side, removed[at], own)
	}
}

// pairRun pairs in order. Where the runs differ in length, the longer one skips to its likest.
func (s *siblings) pairRun(side side, removed, added []int) {
	const lookAhead = 8
	old, items := s.items[base], s.items[side]
	for len(removed) > 0 && len(added) > 0 {
		skipOld, skipNew, best := 0, 0, -1.0
		for n := 1 - lookAhead; len(removed) != len(added) && n < lookAhead; n++ {
			i, j := max(n, 0), max(-n, 0)
			if i > max(len(removed)-len(added), 0) || j > max(len(added)-len(removed), 0) {
				continue
			}
			if score := likeness(old[removed[i]].node, items[added[j]].node) - float64(i+j)/1000; score > best {
				skipOld, skipNew, best = i, j, score
			}
		}
		s.link(side, added[skipNew], removed[skipOld])
		items[added[skipNew]].guessed = true
		removed, added = removed[skipOld+1:], added[skipNew+1:]
	}
}

// dropBadGuesses takes a guessed pair for a deletion and an addition, where that is the likelier
// reading and nothing can go wrong with it. Where both sides replaced an item, the guesses stay.
func (s *siblings) dropBadGuesses() {
	for _, side := range []side{member, template} {
		var others []*item
		for i := range s.items[side] {
			it := &s.items[side][i]
			if !it.guessed {
				continue
			}
			if others == nil {
				others = make([]*item, len(s.items[base]))
				for j, other := range s.items[side.other()] {
					if other.partner >= 0 {
						others[other.partner] = &s.items[side.other()][j]
					}
				}
			}
			if !isPlausible(&s.items[base][it.partner], it, others[it.partner]) {
				it.partner, it.guessed = -1, false
			}
		}
	}
}

// isPlausible reports whether it is old in a new form. Other is the other side's, or nil.
func isPlausible(old, it, other *item) bool {
	switch renamed := it.id != old.id && !it.anonymous && !old.anonymous; {
	case old.node.Kind == Comment:
		return true
	case other == nil:
		return likeness(old.node, it.node) > 0.5
	case other.guessed || !renamed:
		return true
	case !old.node.isParent():
		return false
	case it.weak || agree(old.node, other.node):
		return likeness(old.node, it.node) >= 0.5
	default:
		return likeness(old.node, it.node) > 0.5
	}
}
