package term

import (
	"fmt"
	"io"
	"os"
	"time"

	xterm "golang.org/x/term"
)

// IsTerminal reports whether a stream is a terminal.
func IsTerminal[Stream any](stream Stream) bool {
	file, isFile := any(stream).(*os.File)
	return isFile && xterm.IsTerminal(int(file.Fd()))
}

// Progress keeps one line up to date on a terminal, and writes nothing elsewhere or for short work.
type Progress struct {
	w     io.Writer
	next  time.Time
	shown bool
}

const progressPeriod = 200 * time.Millisecond

// NewProgress returns a Progress that must be cleared before anything else is printed.
func NewProgress(w io.Writer) *Progress {
	if !IsTerminal(w) {
		w = io.Discard
	}
	return &Progress{w: w, next: time.Now().Add(progressPeriod)}
}

// Show says that so many of a total are done. A total of zero is unknown.
func (p *Progress) Show(what string, done, total int) {
	if time.Now().Before(p.next) {
		return
	}
	p.next, p.shown = time.Now().Add(progressPeriod), true
	if fmt.Fprintf(p.w, "\r\x1b[K%s: %d", what, done); total > 0 {
		fmt.Fprintf(p.w, " of %d", total)
	}
}

// Clear removes the line.
func (p *Progress) Clear() {
	if p.shown {
		fmt.Fprint(p.w, "\r\x1b[K")
	}
	p.shown = false
}
