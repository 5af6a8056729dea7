package agent

import "encoding/json"

// Usage is what a model's work cost.
type Usage struct {
	InputTokens  int
	OutputTokens int
	Cost         float64 // USD; 0 if the agent does not report it
}

// AddUsage returns the sum of a and b.
func AddUsage(a, b Usage) Usage {
	return Usage{
		InputTokens:  a.InputTokens + b.InputTokens,
		OutputTokens: a.OutputTokens + b.OutputTokens,
		Cost:         a.Cost + b.Cost,
	}
}

// Event is one thing that an agent's stream tells. Most fields are empty.
type Event struct {
	text    string  // for the live view
	tool    string  // a tool call, in one line
	notice  string  // a retry, or the like
	reply   *string // the final message so far
	turns   int
	usage   Usage
	failure *Failure
}

// A parser turns the lines of an agent's stream into events. It accepts any
// bytes, and ignores what it does not know. A nil line is the end of the stream.
type parser interface {
	parse(line []byte) []Event
}

// A piecewiseParser reads a stream that spreads one message over several lines.
type piecewiseParser interface {
	// piece returns the text in a line, if that line is a piece of a message.
	piece(line []byte) (text string, ok bool)
	// asOnePiece returns a line that holds all of text.
	asOnePiece(text string) string
}

// describeTool picks the argument that says most about a tool call.
func describeTool(name string, input json.RawMessage) string {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(input, &arguments)
	for _, key := range []string{"command", "file_path", "filePath", "path", "pattern", "url", "query", "description"} {
		var value string
		if json.Unmarshal(arguments[key], &value) == nil && value != "" {
			return name + " " + value
		}
	}
	return name
}

// decode fills in whatever fields of a line have the expected types.
func decode[T any](line []byte) (value T) {
	_ = json.Unmarshal(line, &value)
	return value
}
