package sandbox

import (
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// A matcher implements the patterns of Lua 5.1, section 5.4.1 of its manual. Unlike gopher-lua's,
// it reports its work to the meter, so that a deadline ends a search that backtracks.
type matcher struct {
	call          *Call
	text, pattern string
	captures      []capture
	depth         int
}

// A capture is text[start:end]. Its end is open while the closing bracket has not been reached.
type capture struct {
	start, end int
	isPosition bool
}

const (
	open        = -1
	noMatch     = -1
	maxCaptures = 32
	// maxBranches is the number of repetitions and captures that one pattern may have.
	maxBranches = 1000
)

func (m *matcher) fail(message string) { m.call.state.RaiseError("%s", message) }

// anchored takes a leading ^ off the pattern.
func (m *matcher) anchored() (found bool) {
	m.pattern, found = strings.CutPrefix(m.pattern, "^")
	return found
}

// indexPlain searches in windows, so that the meter can end a long search.
func (m *matcher) indexPlain(from int) int {
	window := max(1<<24/(len(m.pattern)+1), 1)
	for ; from <= len(m.text); from += window {
		m.call.meter.step()
		if i := strings.Index(m.text[from:min(from+window+len(m.pattern), len(m.text))], m.pattern); i >= 0 {
			return from + i
		}
	}
	return noMatch
}

// search returns the first match at or after from. Its end is negative if there is none.
func (m *matcher) search(from int, anchored bool) (start, end int) {
	for start = from; start <= len(m.text); start++ {
		m.captures, m.depth = m.captures[:0], 0
		if end = m.matchAt(start, m.pattern); end >= 0 || anchored {
			return start, end
		}
	}
	return 0, noMatch
}

// values returns the captures, or the whole match if the pattern has none.
func (m *matcher) values(start, end int) []glua.LValue {
	if len(m.captures) == 0 {
		return []glua.LValue{m.call.piece(m.text[start:end])}
	}
	values := make([]glua.LValue, len(m.captures))
	for i, c := range m.captures {
		values[i] = m.value(c)
		m.call.meter.pending += int64(max(c.end-c.start, 0))
	}
	m.call.meter.clearPending()
	return values
}

func (m *matcher) value(c capture) glua.LValue {
	if c.isPosition {
		return glua.LNumber(c.start + 1)
	}
	if c.end == open {
		m.fail("unfinished capture")
	}
	return m.call.piece(m.text[c.start:c.end])
}

// captured returns the finished capture that a digit names.
func (m *matcher) captured(digit byte) capture {
	i := int(digit) - '1'
	if i < 0 || i >= len(m.captures) || m.captures[i].end == open {
		m.fail("invalid capture index")
	}
	return m.captures[i]
}

// matchAt returns where pattern ends if it matches at position at.
func (m *matcher) matchAt(at int, pattern string) int {
	if m.depth++; m.depth > maxBranches {
		m.fail("pattern too complex")
	}
	end := m.matchItems(at, pattern)
	m.depth--
	return end
}

func (m *matcher) matchItems(at int, pattern string) int {
	for at != noMatch && pattern != "" {
		m.call.meter.step()
		switch {
		case pattern[0] == '(' || pattern[0] == ')':
			return m.matchBracket(at, pattern)
		case pattern == "$":
			if at != len(m.text) {
				return noMatch
			}
			return at
		case len(pattern) > 1 && pattern[0] == '%' && strings.IndexByte("bf0123456789", pattern[1]) >= 0:
			at, pattern = m.matchSpecial(at, pattern[1], pattern[2:])
		default:
			class, rest := m.splitClass(pattern)
			if rest != "" && strings.IndexByte("*+-?", rest[0]) >= 0 {
				return m.matchRepeated(at, class, rest[0], rest[1:])
			}
			if !m.accepts(class, at) {
				return noMatch
			}
			at, pattern = at+1, rest
		}
	}
	return at
}

func (m *matcher) matchBracket(at int, pattern string) int {
	if pattern[0] == ')' {
		i := len(m.captures) - 1
		for i >= 0 && m.captures[i].end != open {
			i--
		}
		if i < 0 {
			m.fail("invalid pattern capture")
		}
		m.captures[i].end = at
		end := m.matchAt(at, pattern[1:])
		if end == noMatch {
			m.captures[i].end = open
		}
		return end
	}
	if len(m.captures) == maxCaptures {
		m.fail("too many captures")
	}
	c, rest := capture{start: at, end: open}, pattern[1:]
	if rest, c.isPosition = strings.CutPrefix(rest, ")"); c.isPosition {
		c.end = at
	}
	m.captures = append(m.captures, c)
	end := m.matchAt(at, rest)
	if end == noMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

// matchSpecial matches %b, %f or a back reference, and returns the position and pattern after it.
func (m *matcher) matchSpecial(at int, kind byte, pattern string) (int, string) {
	switch kind {
	case 'b':
		if len(pattern) < 2 {
			m.fail("unbalanced pattern")
		}
		return m.matchBalanced(at, pattern[0], pattern[1]), pattern[2:]
	case 'f':
		if !strings.HasPrefix(pattern, "[") {
			m.fail("missing '[' after '%f' in pattern")
		}
		set, rest := m.splitClass(pattern)
		if inSet(set, m.byteAt(at-1)) || !inSet(set, m.byteAt(at)) {
			return noMatch, ""
		}
		return at, rest
	default:
		c := m.captured(kind)
		if !strings.HasPrefix(m.text[at:], m.text[c.start:c.end]) {
			return noMatch, ""
		}
		return at + c.end - c.start, pattern
	}
}

// byteAt returns zero beyond either end of the text.
func (m *matcher) byteAt(at int) byte {
	if at < 0 || at >= len(m.text) {
		return 0
	}
	return m.text[at]
}

func (m *matcher) matchBalanced(at int, opener, closer byte) int {
	if at == len(m.text) || m.text[at] != opener {
		return noMatch
	}
	for unclosed, i := 1, at+1; i < len(m.text); i++ {
		switch m.text[i] {
		case closer:
			if unclosed--; unclosed == 0 {
				return i + 1
			}
		case opener:
			unclosed++
		}
	}
	return noMatch
}

func (m *matcher) matchRepeated(at int, class string, repeat byte, rest string) int {
	if repeat == '-' {
		for ; ; at++ {
			if end := m.matchAt(at, rest); end != noMatch || !m.accepts(class, at) {
				return end
			}
		}
	}
	fewest, n := 0, 0
	if repeat == '+' {
		fewest = 1
	}
	for (repeat != '?' || n == 0) && m.accepts(class, at+n) {
		if n++; n%1024 == 0 || len(class) > 1024 {
			m.call.meter.step()
		}
	}
	for ; n >= fewest; n-- {
		if end := m.matchAt(at+n, rest); end != noMatch {
			return end
		}
	}
	return noMatch
}

// splitClass cuts what matches one byte off the front of a pattern.
func (m *matcher) splitClass(pattern string) (class, rest string) {
	size := 1
	switch pattern[0] {
	case '%':
		if size = 2; len(pattern) < 2 {
			m.fail("malformed pattern (ends with '%')")
		}
	case '[':
		if strings.HasPrefix(pattern, "[^") {
			size++
		}
		for first := true; size < len(pattern) && (first || pattern[size] != ']'); first = false {
			if pattern[size] == '%' {
				size++
			}
			size++
		}
		if size++; size > len(pattern) {
			m.fail("malformed pattern (missing ']')")
		}
	}
	return pattern[:size], pattern[size:]
}

func (m *matcher) accepts(class string, at int) bool {
	if at >= len(m.text) {
		return false
	}
	switch b := m.text[at]; class[0] {
	case '.':
		return true
	case '%':
		return inClass(class[1], b)
	case '[':
		return inSet(class, b)
	default:
		return class[0] == b
	}
}

func inSet(set string, b byte) bool {
	items, negated := strings.CutPrefix(set[1:len(set)-1], "^")
	for items != "" {
		size, found := 1, items[0] == b
		if items[0] == '%' && len(items) > 1 {
			size, found = 2, inClass(items[1], b)
		} else if len(items) > 2 && items[1] == '-' {
			size, found = 3, items[0] <= b && b <= items[2]
		}
		if found {
			return !negated
		}
		items = items[size:]
	}
	return negated
}

// inClass reports whether %letter matches b. A capital letter means the opposite.
func inClass(letter, b byte) bool {
	lower, upper, digit := 'a' <= b && b <= 'z', 'A' <= b && b <= 'Z', '0' <= b && b <= '9'
	negated := 'A' <= letter && letter <= 'Z'
	name := letter
	if negated {
		name += 'a' - 'A'
	}
	var found bool
	switch name {
	case 'a':
		found = lower || upper
	case 'c':
		found = b < ' ' || b == 0x7f
	case 'd':
		found = digit
	case 'l':
		found = lower
	case 'p':
		found = ' ' < b && b < 0x7f && !lower && !upper && !digit
	case 's':
		found = b == ' ' || '\t' <= b && b <= '\r'
	case 'u':
		found = upper
	case 'w':
		found = lower || upper || digit
	case 'x':
		found = digit || 'a' <= b && b <= 'f' || 'A' <= b && b <= 'F'
	case 'z':
		found = b == 0
	default:
		return letter == b
	}
	return found != negated
}
