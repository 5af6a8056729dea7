package event

import (
	"encoding/json"
	"reflect"
	"time"
)

// decoders has each body by the name of its type, which is its kind in JSON. Journals hold these names.
var decoders = map[string]func(json.RawMessage) (Body, error){
	"Notice": decode[Notice], "Output": decode[Output], "StepBegan": decode[StepBegan], "StepEnded": decode[StepEnded],
	"RoundBegan": decode[RoundBegan], "RateLimitBegan": decode[RateLimitBegan], "RateLimitEnded": decode[RateLimitEnded],
	"AgentText": decode[AgentText], "AgentTool": decode[AgentTool], "AgentNotice": decode[AgentNotice],
	"AgentSpent": decode[AgentSpent], "AgentUnderWay": decode[AgentUnderWay],
	"AgentWorking": decode[AgentWorking], "AgentWaiting": decode[AgentWaiting],
	"StageBegan": decode[StageBegan], "PullPublished": decode[PullPublished],
	"IssueState": decode[IssueState], "BatchEnded": decode[BatchEnded],
}

func decode[T Body](data json.RawMessage) (Body, error) {
	var body T
	err := json.Unmarshal(data, &body)
	return body, err
}

type encoded[T any] struct {
	Time    time.Time `json:"time"`
	Sandbox string    `json:"sandbox,omitempty"`
	Kind    string    `json:"kind"`
	Body    T         `json:"body"`
}

// MarshalJSON implements json.Marshaler.
func (e Event) MarshalJSON() ([]byte, error) {
	return json.Marshal(encoded[Body]{Time: e.Time, Sandbox: e.Sandbox, Kind: reflect.TypeOf(e.Body).Name(), Body: e.Body})
}

// UnmarshalJSON implements json.Unmarshaler. An event of a kind from a later release has no Body.
func (e *Event) UnmarshalJSON(data []byte) (err error) {
	var raw encoded[json.RawMessage]
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	*e = Event{Time: raw.Time, Sandbox: raw.Sandbox}
	if decoder, known := decoders[raw.Kind]; known {
		e.Body, err = decoder(raw.Body)
	}
	return err
}
