package screen

import (
	"bytes"
	"io"
)

// keyFilter finds a sequence of keys in what the user types.
type keyFilter struct {
	keys []byte

	matched int
	held    []byte // the input that matched so far
}

// filter returns the input that is for the program, and whether the keys have been typed.
func (d *keyFilter) filter(input []byte) (forward []byte, detach bool) {
	for len(input) > 0 {
		key, length, isPress := nextKey(input)
		typed := input[:length]
		input = input[length:]
		if isPress && key != int(d.keys[d.matched]) {
			forward, d.held, d.matched = append(forward, d.held...), nil, 0
		}
		if !isPress || key != int(d.keys[d.matched]) {
			forward = append(forward, typed...)
			continue
		}
		d.held = append(d.held, typed...)
		if d.matched++; d.matched == len(d.keys) {
			return forward, true
		}
	}
	return forward, false
}

const (
	ctrlModifier  = 4
	lockModifiers = 64 | 128 // Caps Lock and Num Lock
	// kitty reports these for Shift, Ctrl and the like, when they are pressed alone.
	firstModifierKey, lastModifierKey = 57441, 57454
)

// nextKey returns the byte that a plain terminal sends for the first key in input, or -1. Agents
// turn on kitty's keyboard protocol or xterm's modifyOtherKeys, in which Ctrl with a key is a sequence.
func nextKey(input []byte) (key, length int, isPress bool) {
	if input[0] != esc || pieceLength(input) == 0 {
		return int(input[0]), 1, true
	}
	length = pieceLength(input)
	c, _ := parseControl(input[:length])
	switch {
	case c.name == "u":
		key = c.number(0)
		if bytes.HasSuffix(input[:length], []byte(":3u")) || key >= firstModifierKey && key <= lastModifierKey {
			return -1, length, false
		}
	case c.name == "~" && c.number(0) == 27:
		key = c.number(2)
	default:
		return -1, length, true
	}
	switch max(c.number(1)-1, 0) &^ lockModifiers {
	case 0:
		return key, length, true
	case ctrlModifier:
		if key >= '@' && key <= 'z' {
			return key & 0x1f, length, true
		}
	}
	return -1, length, true
}

// AwaitKeys hands what is typed to forward, and returns when that is keys, or when the input ends.
// Ctrl-Z counts as keys too, since it would suspend the program where no shell can resume it.
func AwaitKeys(input io.Reader, keys []byte, forward func([]byte)) {
	const ctrlZ = 0x1a
	filter, suspend, buffer := keyFilter{keys: keys}, keyFilter{keys: []byte{ctrlZ}}, make([]byte, 32<<10)
	for {
		n, err := input.Read(buffer)
		typed, detach := filter.filter(buffer[:n])
		typed, suspended := suspend.filter(typed)
		if len(typed) > 0 {
			forward(typed)
		}
		if detach || suspended || err != nil {
			return
		}
	}
}
