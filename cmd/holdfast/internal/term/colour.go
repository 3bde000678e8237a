package term

import (
	"fmt"
	"io"
	"os"
)

// A Colour is an ANSI style.
type Colour string

// The colours.
const (
	Plain  Colour = ""
	Bold   Colour = "1"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
	Cyan   Colour = "36"
)

// A Painter writes escaped lines, in colour on a terminal unless NO_COLOR is set.
type Painter struct {
	w        io.Writer
	coloured bool
}

// NewPainter returns a Painter for w.
func NewPainter(w io.Writer) Painter {
	return Painter{w, IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Line writes one line.
func (p Painter) Line(colour Colour, text string) {
	if text = Escape(text, "\t"); p.coloured && colour != Plain {
		text = "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
	}
	fmt.Fprintln(p.w, text)
}
