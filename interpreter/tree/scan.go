package tree

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A scanner checks JSON as it moves over it, and keeps nothing. Its methods report whether the text is valid so far.
type scanner struct {
	text []byte
	at   int
	// skipped counts the names and values that skipValue has passed.
	skipped int
}

// skipSpace returns the next byte that is no space, or 0 at the end.
func (s *scanner) skipSpace() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// open passes the bracket of a map or list, and reports whether anything is in it.
func (s *scanner) open(depth int, closer byte) (more, ok bool) {
	if s.at++; s.skipSpace() == closer {
		s.at++
		return false, depth <= maxDepth
	}
	return true, depth <= maxDepth
}

// next passes the comma or the closing bracket after a field or item.
func (s *scanner) next(closer byte) (more, ok bool) {
	c := s.skipSpace()
	if c != ',' && c != closer {
		return false, false
	}
	s.at++
	return c == ',', true
}

// name passes the name of a field and its colon, and returns the name with its quotes.
func (s *scanner) name() (raw []byte, ok bool) {
	if s.skipSpace() != '"' {
		return nil, false
	}
	start := s.at
	if ok = s.skipString(); !ok {
		return nil, false
	}
	if raw = s.text[start:s.at]; s.skipSpace() != ':' {
		return nil, false
	}
	s.at++
	return raw, true
}

func (s *scanner) skipValue(depth int) (Kind, bool) {
	s.skipped++
	switch s.skipSpace() {
	case '"':
		return String, s.skipString()
	case '{':
		return Map, s.skipChildren(depth+1, '}')
	case '[':
		return List, s.skipChildren(depth+1, ']')
	case 'n':
		return Null, s.skipWord("null")
	case 't':
		return Bool, s.skipWord("true")
	case 'f':
		return Bool, s.skipWord("false")
	default:
		return Number, s.skipNumber()
	}
}

func (s *scanner) skipChildren(depth int, closer byte) bool {
	more, ok := s.open(depth, closer)
	for ; more && ok; more, ok = s.next(closer) {
		if closer == '}' {
			s.skipped++
			if _, ok = s.name(); !ok {
				return false
			}
		}
		if _, ok = s.skipValue(depth); !ok {
			return false
		}
	}
	return ok
}

func (s *scanner) skipWord(word string) bool {
	if !bytes.HasPrefix(s.text[s.at:], []byte(word)) {
		return false
	}
	s.at += len(word)
	return true
}

// skipAny passes one byte, if it is among those given.
func (s *scanner) skipAny(among string) bool {
	if s.at == len(s.text) || strings.IndexByte(among, s.text[s.at]) < 0 {
		return false
	}
	s.at++
	return true
}

func (s *scanner) skipDigits() bool {
	start := s.at
	for s.at < len(s.text) && s.text[s.at]-'0' <= 9 {
		s.at++
	}
	return s.at > start
}

func (s *scanner) skipNumber() bool {
	s.skipAny("-")
	if !s.skipAny("0") && !s.skipDigits() || s.skipAny(".") && !s.skipDigits() {
		return false
	}
	if !s.skipAny("eE") {
		return true
	}
	s.skipAny("+-")
	return s.skipDigits()
}

// plainRun returns how many bytes at the start of text stand for themselves in a string, and are ASCII.
// It tests eight at a time: a subtraction sets the top bit of the first byte that is below what it subtracts.
func plainRun(text []byte) (n int) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64(text[n:])
		// With bit 1 flipped, a quote is the only byte below 0x21 that is no control character.
		if special := (word | ((word ^ 2*ones) - 0x21*ones) | ((word ^ '\\'*ones) - ones)) & tops; special != 0 {
			return n + bits.TrailingZeros64(special)/8
		}
	}
	for n < len(text) && text[n] >= ' ' && text[n] < 0x80 && text[n] != '"' && text[n] != '\\' {
		n++
	}
	return n
}

// escaped has the byte that each short escape stands for.
var escaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// skipString leaves UTF-8 and \u escapes to the library.
func (s *scanner) skipString() bool {
	text, start, isUnusual := s.text, s.at, false
	for at := start + 1; ; {
		if at += plainRun(text[at:]); at == len(text) {
			return false
		}
		switch c := text[at]; {
		case c == '"':
			s.at = at + 1
			return !isUnusual || jsontext.Value(text[start:s.at]).IsValid()
		case c == '\\' && at+1 < len(text):
			isUnusual, at = isUnusual || escaped[text[at+1]] == 0, at+2
		case c >= 0x80:
			isUnusual, at = true, at+1
		default:
			return false
		}
	}
}
