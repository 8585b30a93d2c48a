package keypath

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"webagentd/internal/base/textutil"
)

const (
	// maxPathDepth is the maximum number of steps in a path. Each level scans its text again.
	maxPathDepth = 32
	// maxOmittedSteps is the maximum number of leading steps that a path may omit.
	maxOmittedSteps = 4
	// maxSuggestions is the maximum number of keys or paths that an error lists.
	maxSuggestions = 12
)

// LocatedNode is a node with its path from the root.
type LocatedNode struct {
	Node
	Path string
}

// Match is the result of Find.
type Match struct {
	LocatedNode
	// IsAbbreviated is set if the requested path does not exist at the root, and matched a suffix of Path.
	IsAbbreviated bool
	// HasDuplicateKey is set if a key on Path occurs more than once in its mapping. The last occurrence was followed.
	HasDuplicateKey bool
}

// Find returns the node at path below root. path consists of keys and zero-based indexes: a.b[0]["c.d"], $.a.b.0,
// /a/b/0 or "a > b". It may omit up to maxOmittedSteps leading steps if exactly one node then matches. The error lists
// the keys or paths that exist.
func Find(root Node, path string) (Match, error) {
	path = strings.TrimSpace(path)
	rootNode := LocatedNode{Node: root}
	r := pathResolver{deepestMatch: rootNode}
	for _, candidate := range slices.Compact([]string{path, strings.TrimLeft(path, "#$")}) {
		if match, ok := r.resolvePath(rootNode, candidate, 0); ok {
			return match, nil
		}
	}
	var matches []Match
	if r.deepestMatch.Path == "" {
		matches = appendSuffixMatches(nil, rootNode, path, maxOmittedSteps)
	}
	switch len(matches) {
	case 0:
		return Match{}, errors.New(r.deepestMatch.describeChildren())
	case 1:
		return matches[0], nil
	}
	var paths []string
	for _, match := range matches {
		paths = append(paths, textutil.Truncate(match.Path, maxPathChars))
	}
	return Match{}, fmt.Errorf("it could be any of %s", strings.Join(paths, ", "))
}

type pathResolver struct {
	deepestMatch LocatedNode // the deepest node that a prefix of the path matched
}

// resolvePath returns the node at path below parent.
func (r *pathResolver) resolvePath(parent LocatedNode, path string, depth int) (Match, bool) {
	if path == "" {
		return Match{LocatedNode: parent}, true
	}
	if len(parent.Path) > len(r.deepestMatch.Path) {
		r.deepestMatch = parent
	}
	if depth >= maxPathDepth {
		return Match{}, false
	}
	for _, step := range matchFirstStep(parent.Node, path, depth == 0) {
		child := LocatedNode{step.child, joinPath(step.child, parent.Path)}
		if match, ok := r.resolvePath(child, step.rest, depth+1); ok {
			match.HasDuplicateKey = match.HasDuplicateKey || step.isDuplicate
			return match, true
		}
	}
	return Match{}, false
}

// pathStep is a child that matches the first step of a path, with the rest of that path.
type pathStep struct {
	child       Node
	rest        string
	isDuplicate bool
}

// matchFirstStep returns the children of parent that match a prefix of path. An unquoted key may contain separators, so
// several can match. Shorter keys are first, so that a.b selects the nested key before the key "a.b". Of duplicate keys
// the last is returned, as in JSON parsers.
func matchFirstStep(parent Node, path string, isPathStart bool) (steps []pathStep) {
	candidates := []string{trimSeparator(path)}
	if isPathStart && candidates[0] != path {
		candidates = append(candidates, path)
	}
	for child := range parent.Children() {
		for _, candidate := range candidates {
			rest, ok := cutStep(candidate, child)
			if !ok {
				continue
			}
			if child.Index >= 0 {
				return []pathStep{{child: child, rest: rest}}
			}
			if i := slices.IndexFunc(steps, func(s pathStep) bool { return s.child.Key == child.Key }); i >= 0 {
				steps[i] = pathStep{child: child, rest: rest, isDuplicate: true}
			} else {
				steps = append(steps, pathStep{child: child, rest: rest})
			}
			break
		}
	}
	slices.SortStableFunc(steps, func(a, b pathStep) int { return len(b.rest) - len(a.rest) })
	return steps
}

func trimSeparator(path string) string {
	for _, separator := range [...]string{".", "/", " > "} {
		if rest, ok := strings.CutPrefix(path, separator); ok {
			return rest
		}
	}
	return path
}

// cutStep returns path without its first step, if that step matches n.
func cutStep(path string, n Node) (rest string, ok bool) {
	name := n.Key
	if n.Index >= 0 {
		name = strconv.Itoa(n.Index)
	}
	inner, isBracketed := strings.CutPrefix(path, "[")
	switch quoted, err := strconv.QuotedPrefix(inner); {
	case err == nil && quoted[0] == '"':
		key, _ := strconv.Unquote(quoted) // QuotedPrefix has validated quoted
		rest = inner[len(quoted):]
		ok = key == name
	case strings.HasPrefix(inner, "'"):
		rest, ok = strings.CutPrefix(inner, "'"+name+"'")
	default:
		rest, ok = strings.CutPrefix(inner, name)
		if !ok && strings.Contains(path, "~") { // retry with the escapes of JSON Pointer
			rest, ok = strings.CutPrefix(inner, strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1"))
		}
		ok = ok && name != ""
	}
	if ok && isBracketed {
		rest, ok = strings.CutPrefix(rest, "]")
	}
	return rest, ok && (rest == "" || rest[0] == '[' || trimSeparator(rest) != rest)
}

// appendSuffixMatches appends to matches the nodes at path below each descendant of parent that is at most depth levels
// down.
func appendSuffixMatches(matches []Match, parent LocatedNode, path string, depth int) []Match {
	for child := range parent.Children() {
		if len(matches) >= maxSuggestions {
			break
		}
		if child.children == nil {
			continue
		}
		start := LocatedNode{child, joinPath(child, parent.Path)}
		if match, ok := new(pathResolver).resolvePath(start, path, 0); ok {
			match.IsAbbreviated = true
			matches = append(matches, match)
		} else if depth > 1 {
			matches = appendSuffixMatches(matches, start, path, depth-1)
		}
	}
	return matches
}

// describeChildren lists the keys or the index range of p, for an error message.
func (p LocatedNode) describeChildren() string {
	var keys []string
	childCount := 0
	for child := range p.Children() {
		childCount++
		if childCount <= maxSuggestions {
			keys = append(keys, strconv.Quote(textutil.Truncate(child.Key, 60)))
		}
	}
	name := textutil.Truncate(p.Path, maxPathChars)
	if name == "" {
		name = "the top level"
	}
	switch {
	case childCount == 0:
		return name + " can only be read whole"
	case p.isList:
		return fmt.Sprintf("%s is a list, from [0] to [%d]", name, childCount-1)
	case childCount > len(keys):
		return fmt.Sprintf("the %d keys of %s include %s", childCount, name, strings.Join(keys, ", "))
	}
	return fmt.Sprintf("the keys of %s are %s", name, strings.Join(keys, ", "))
}

// FindPathsAt returns the path from root of the innermost value at each of offsets, which must be sorted.
func FindPathsAt(root Node, offsets []int) []string {
	paths := make([]string, len(offsets))
	fillPaths(LocatedNode{Node: root}, offsets, paths, 0)
	return paths
}

func fillPaths(parent LocatedNode, offsets []int, paths []string, depth int) {
	for child := range parent.Children() {
		first := sort.SearchInts(offsets, child.start)
		last := sort.SearchInts(offsets, child.end)
		if first >= last {
			continue
		}
		locatedChild := LocatedNode{child, joinPath(child, parent.Path)}
		for i := first; i < last && child.parts == nil; i++ {
			paths[i] = textutil.Truncate(locatedChild.Path, maxPathChars)
		}
		if depth < maxPathDepth {
			fillPaths(locatedChild, offsets[first:last], paths[first:last], depth+1)
		}
	}
}
