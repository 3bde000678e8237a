package tree

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// NewString returns s as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func NewString(s string) Value {
	return Value{kind: String, raw: appendQuoted(make([]byte, 0, len(s)+len(s)/16+2), s)}
}

func appendQuoted(dst []byte, s string) []byte {
	quoted := append(append(dst, '"'), s...)
	if plainRun(quoted[len(dst)+1:]) == len(s) {
		return append(quoted, '"')
	}
	dst, _ = jsontext.AppendQuote(quoted[:len(dst)], s) // The only error reports a replaced byte.
	return dst
}

// Text returns the content of a string, and "" for every other kind.
func (v Value) Text() string {
	if v.kind != String {
		return ""
	}
	if inner := v.raw[1 : len(v.raw)-1]; bytes.IndexByte(inner, '\\') < 0 {
		return string(inner)
	}
	return string(v.AppendText(nil))
}

// AppendText appends what Text returns.
func (v Value) AppendText(dst []byte) []byte {
	if v.kind != String {
		return dst
	}
	// It copies eight bytes at a time, and then steps back to the first backslash among them.
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	in, start := v.raw[1:len(v.raw)-1], len(dst)
	dst = slices.Grow(dst, len(in))
	out, from, to := dst[start:start+len(in)], 0, 0
	for from < len(in) {
		if from+8 <= len(in) {
			word := binary.LittleEndian.Uint64(in[from:])
			binary.LittleEndian.PutUint64(out[to:], word)
			word ^= '\\' * ones
			n := bits.TrailingZeros64((word-ones)&^word&tops) / 8
			if from, to = from+n, to+n; n == 8 {
				continue
			}
		}
		c := in[from]
		if from++; c == '\\' {
			if c, from = escaped[in[from]], from+1; c == 0 { // A \u escape, which Parse has checked.
				dst, _ = jsontext.AppendUnquote(dst, v.raw)
				return dst
			}
		}
		out[to], to = c, to+1
	}
	return dst[:start+to]
}
