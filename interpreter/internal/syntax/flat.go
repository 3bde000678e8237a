package syntax

import (
	"regexp"
	"strings"
)

// These formats are read by hand: they have no standard, and their libraries hide repeated keys.

func isComment(line, markers string) bool { return line == "" || strings.Contains(markers, line[:1]) }

func readINI(text []byte, r repeats) bool {
	var sections, section scope
	keyIndent := -1
	for raw := range strings.Lines(string(text)) {
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		end := strings.IndexAny(line, "=:")
		switch {
		case isComment(line, "#;"):
		case keyIndent >= 0 && indent > keyIndent && end < 0: // It continues a value.
		case line[0] == '[':
			name, _, closed := strings.Cut(line, "]")
			if !closed {
				return false
			}
			section, keyIndent = r.note(&sections, name), -1
		case end == 0:
			return false
		default:
			if end > 0 {
				line = strings.TrimSpace(line[:end])
			}
			r.note(&section, line)
			keyIndent = indent
		}
	}
	return true
}

// badEscape matches a \u without four hex digits, once doubled backslashes are gone.
var badEscape = regexp.MustCompile(`\\u[0-9a-fA-F]{0,3}([^0-9a-fA-F]|$)`)

func propertyKey(line string) string {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '=', ':', ' ', '\t', '\f':
			return line[:i]
		}
	}
	return line
}

func readProperties(text []byte, r repeats) bool {
	var document scope
	continued := false
	for raw := range strings.Lines(string(text)) {
		line := strings.TrimLeft(strings.TrimRight(raw, "\r\n"), " \t\f")
		if !continued && (line == "#---" || line == "!---") { // Spring begins another document.
			document = scope{}
		}
		if !continued && isComment(line, "#!") {
			continue
		}
		if !continued {
			r.note(&document, propertyKey(line))
		}
		line = strings.ReplaceAll(line, `\\`, "")
		if continued = strings.HasSuffix(line, `\`); strings.Contains(line, `\u`) && badEscape.MatchString(line) {
			return false
		}
	}
	return true
}

var envAssignment = regexp.MustCompile(`^(?:export[ \t]+)?([A-Za-z_][-.A-Za-z0-9_]*)[ \t]*(?:=[ \t]*|$)`)

func readEnv(text []byte, r repeats) bool {
	var file scope
	var quote byte // Set while a quoted value goes on.
	for raw := range strings.Lines(string(text)) {
		rest := strings.TrimSpace(raw)
		if quote == 0 {
			if isComment(rest, "#") {
				continue
			}
			assignment := envAssignment.FindStringSubmatch(rest)
			if assignment == nil {
				return false
			}
			r.note(&file, assignment[1])
			if rest = rest[len(assignment[0]):]; rest == "" || rest[0] != '"' && rest[0] != '\'' {
				continue
			}
			quote, rest = rest[0], rest[1:]
		}
		for i := 0; quote != 0 && i < len(rest); i++ {
			if rest[i] == quote {
				quote = 0
			} else if rest[i] == '\\' && quote == '"' {
				i++
			}
		}
	}
	return quote == 0
}
