package headless

import (
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/proto"

	"webagentd/internal/base/textutil"
)

// modifierAlt, modifierControl, modifierMeta and modifierShift are the bits of InputDispatchKeyEvent.Modifiers.
const (
	modifierAlt = 1 << iota
	modifierControl
	modifierMeta
	modifierShift
)

var modifiersByName = map[string]int{
	"alt": modifierAlt, "option": modifierAlt, "control": modifierControl, "ctrl": modifierControl,
	"meta": modifierMeta, "cmd": modifierMeta, "command": modifierMeta, "shift": modifierShift,
}

// keyDefinition contains the fields of a KeyboardEvent for a US keyboard layout, and the text that the key inserts.
type keyDefinition struct {
	name, code string
	keyCode    int
	text       string
}

// getNamedKeys returns the key definitions by lower-case name.
var getNamedKeys = sync.OnceValue(buildNamedKeys)

func buildNamedKeys() map[string]keyDefinition {
	keys := map[string]keyDefinition{"enter": {"Enter", "Enter", 13, "\r"}, "space": {" ", "Space", 32, " "}}
	for name, keyCode := range map[string]int{
		"Backspace": 8, "Tab": 9, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Delete": 46,
	} {
		keys[strings.ToLower(name)] = keyDefinition{name: name, code: name, keyCode: keyCode}
	}
	for number := 1; number <= 12; number++ {
		name := fmt.Sprint("F", number)
		keys[strings.ToLower(name)] = keyDefinition{name: name, code: name, keyCode: 111 + number}
	}
	for alias, name := range map[string]string{
		"return": "enter", "esc": "escape", "left": "arrowleft", "up": "arrowup", "right": "arrowright", "down": "arrowdown",
	} {
		keys[alias] = keys[name]
	}
	return keys
}

func newCharacterKey(character rune) keyDefinition {
	k := keyDefinition{name: string(character), text: string(character)}
	switch upper := unicode.ToUpper(character); {
	case upper >= 'A' && upper <= 'Z':
		k.code = "Key" + string(upper)
		k.keyCode = int(upper)
	case character >= '0' && character <= '9':
		k.code = "Digit" + string(character)
		k.keyCode = int(character)
	case character == ' ':
		return getNamedKeys()["space"]
	}
	return k
}

// buildEvents returns the keydown and keyup events of k with the bit mask modifiers.
func (k keyDefinition) buildEvents(modifiers int) []proto.Request {
	up := proto.InputDispatchKeyEvent{
		Type: proto.InputDispatchKeyEventTypeKeyUp, Modifiers: modifiers, Key: k.name, Code: k.code,
		WindowsVirtualKeyCode: k.keyCode,
	}
	down := up
	down.Type = proto.InputDispatchKeyEventTypeRawKeyDown
	if k.text != "" && modifiers&^modifierShift == 0 {
		down.Type = proto.InputDispatchKeyEventTypeKeyDown
		down.Text = k.text
	}
	return []proto.Request{down, up}
}

// Keystroke is a key with its modifiers.
type Keystroke struct {
	key       keyDefinition
	modifiers int
}

// ParseKeystroke parses text as optional modifiers followed by a character or a key name: "Enter", "a" or
// "Control+Shift+K".
func ParseKeystroke(text string) (Keystroke, error) {
	var keystroke Keystroke
	name := text
	for {
		prefix, rest, _ := strings.Cut(name, "+")
		modifier := modifiersByName[strings.ToLower(prefix)]
		if modifier == 0 || rest == "" {
			break
		}
		keystroke.modifiers |= modifier
		name = rest
	}
	character, size := utf8.DecodeRuneInString(name)
	switch named, isNamed := getNamedKeys()[strings.ToLower(name)]; {
	case isNamed:
		keystroke.key = named
	case size == 0 || size != len(name) || !unicode.IsPrint(character):
		return Keystroke{}, fmt.Errorf("%q is not a key, such as Enter, Tab, Escape, ArrowDown, a or Control+A",
			textutil.Truncate(text, 40))
	case keystroke.modifiers&modifierShift != 0:
		keystroke.key = newCharacterKey(unicode.ToUpper(character))
	case keystroke.modifiers != 0:
		keystroke.key = newCharacterKey(unicode.ToLower(character))
	default:
		keystroke.key = newCharacterKey(character)
	}
	// The paste shortcut is rejected, because all sessions share the browser's clipboard.
	if keystroke.key.code == "KeyV" && keystroke.modifiers&(modifierControl|modifierMeta) != 0 {
		return Keystroke{}, fmt.Errorf("%q would read the clipboard; use a fill step", text)
	}
	return keystroke, nil
}
