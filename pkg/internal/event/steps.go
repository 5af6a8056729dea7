package event

import "slices"

// OpenSteps is a sink that remembers the steps under way, for a view that shows them or ends before they do.
// It is not safe for concurrent use.
type OpenSteps struct{ open []StepBegan }

// Emit implements Sink.
func (s *OpenSteps) Emit(e Event) {
	switch body := e.Body.(type) {
	case StepBegan:
		s.open = append(s.open, body)
	case StepEnded:
		s.open = slices.DeleteFunc(s.open, func(step StepBegan) bool { return step.ID == body.ID })
	}
}

// Texts returns those of the steps, oldest first.
func (s *OpenSteps) Texts() (texts []string) {
	for _, step := range s.open {
		texts = append(texts, step.Text)
	}
	return texts
}

// End tells view that those steps, and any batch, are over.
func (s *OpenSteps) End(view Sink) {
	events := Reporter{Sink: view}
	for _, step := range s.open {
		events.Emit(StepEnded{ID: step.ID})
	}
	events.Emit(BatchEnded{})
}
