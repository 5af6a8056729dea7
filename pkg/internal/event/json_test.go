package event

import (
	"encoding/json"
	"reflect"
	"testing"

	"gotest.tools/v3/assert"
)

func TestEachKindSurvivesJSON(t *testing.T) {
	for kind, decoder := range decoders {
		body, err := decoder([]byte(`{"Text": "é", "Data": "/w==", "ID": 7}`))
		assert.NilError(t, err)
		assert.Equal(t, reflect.TypeOf(body).Name(), kind)
		data, err := json.Marshal(Event{Sandbox: "id", Body: body})
		assert.NilError(t, err)
		var read Event
		assert.NilError(t, json.Unmarshal(data, &read))
		assert.DeepEqual(t, read, Event{Sandbox: "id", Body: body})
	}
	var later Event
	assert.NilError(t, json.Unmarshal([]byte(`{"kind": "FromALaterRelease", "body": {}}`), &later))
	assert.Check(t, later.Body == nil)
}
