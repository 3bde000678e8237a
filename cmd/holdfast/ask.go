package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// confirm takes an interrupt, or the end of the input, for no.
func confirm(cmd *cobra.Command, question string) bool {
	word, _ := ask(cmd, question+" [y/N]")
	return word == "y" || word == "yes"
}

// ask returns one line of the input in lower case, and reads no further. After an interrupt, or
// at the end of the input, there is no answer.
func ask(cmd *cobra.Command, question string) (answer string, answered bool) {
	fmt.Fprint(cmd.ErrOrStderr(), question, " ")
	read := make(chan []byte, 1)
	go func() {
		var line []byte
		for next := []byte{0}; next[0] != '\n'; line = append(line, next[0]) {
			if _, err := io.ReadFull(cmd.InOrStdin(), next); err != nil {
				break
			}
		}
		read <- line
	}()
	select {
	case line := <-read:
		if line != nil {
			return strings.ToLower(strings.TrimSpace(string(line))), true
		}
	case <-cmd.Context().Done():
	}
	fmt.Fprintln(cmd.ErrOrStderr())
	return "", false
}
