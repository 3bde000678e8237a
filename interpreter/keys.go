package interpreter

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A keySelector is the value of retain-keys. The zero keySelector selects every key.
type keySelector struct {
	include, exclude []string
}

// globCharacters are those of keys and of globs. A glob with any other could never match, and
// would silently protect nothing.
var globCharacters = regexp.MustCompile(`^[-._a-zA-Z0-9*?\[\]^\\]+$`)

func parseKeySelector(list string) (keySelector, error) {
	var s keySelector
	items := splitList(list)
	if len(items) == 0 {
		return s, fmt.Errorf("got %s, want at least one key or glob", quote(list))
	}
	var mistakes []error
	for _, item := range items {
		glob, excluded := strings.CutPrefix(item, "!")
		glob, valid := parseGlob(glob)
		if !valid {
			mistakes = append(mistakes, notAGlob(item))
		}
		if excluded {
			s.exclude = append(s.exclude, glob)
		} else {
			s.include = append(s.include, glob)
		}
	}
	return s, joinMistakes(mistakes[:min(len(mistakes), 5)]...)
}

// parseGlob returns a user's glob as path.Match takes it.
func parseGlob(text string) (glob string, valid bool) {
	glob = strings.ReplaceAll(strings.TrimSpace(text), "[!", "[^")
	_, err := path.Match(glob, "")
	return glob, err == nil && globCharacters.MatchString(glob)
}

func notAGlob(text string) error {
	return fmt.Errorf("got %s, want a key or a glob with *, ? and [a-z]", quote(text))
}

func (s keySelector) selects(key string) bool {
	matches := func(glob string) bool {
		matched, _ := path.Match(glob, key) // parseKeySelector has checked it.
		return matched
	}
	return (s.include == nil || slices.ContainsFunc(s.include, matches)) && !slices.ContainsFunc(s.exclude, matches)
}

// union returns a selector of every key that either selects, and perhaps a few more.
// It is other itself if that plainly covers s.
func (s keySelector) union(other keySelector) keySelector {
	u := keySelector{exclude: slices.DeleteFunc(slices.Clone(other.exclude), func(glob string) bool { return !slices.Contains(s.exclude, glob) })}
	if s.include != nil && other.include != nil {
		u.include = slices.Concat(other.include,
			slices.DeleteFunc(slices.Clone(s.include), func(glob string) bool { return slices.Contains(other.include, glob) }))
	}
	return u
}

// String returns the value of retain-keys, or "" for a selector of every key.
func (s keySelector) String() string {
	globs := slices.Clone(s.include)
	for _, glob := range s.exclude {
		globs = append(globs, "!"+glob)
	}
	return strings.Join(globs, ",")
}
