package tree

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

// NewInt returns n as a JSON number.
func NewInt(n int64) Value { return Value{kind: Number, raw: strconv.AppendInt(nil, n, 10)} }

// NewFloat returns f as a JSON number. It fails for NaN and the infinities, which JSON lacks.
func NewFloat(f float64) (Value, error) {
	raw, err := json.Marshal(f)
	if err != nil {
		return Value{}, fmt.Errorf("got %v, want a finite number", f)
	}
	return Value{kind: Number, raw: raw}, nil
}

// Int returns a whole number that fits an int64, and false for anything else.
// It also reads 3.0 and 1e3, up to the 2⁵³ that a float64 holds exactly.
func (v Value) Int() (int64, bool) {
	if v.kind != Number {
		return 0, false
	}
	if n, err := strconv.ParseInt(string(v.raw), 10, 64); err == nil {
		return n, true
	}
	if f, ok := v.Float(); ok && math.Abs(f) <= 1<<53 && v.Equal(NewInt(int64(f))) {
		return int64(f), true
	}
	return 0, false
}

// Float returns the float64 nearest to a number. It returns false for a number that is too large,
// and for every other kind.
func (v Value) Float() (float64, bool) {
	if v.kind != Number {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(v.raw), 64)
	if err != nil {
		return 0, false
	}
	return f, true
}
