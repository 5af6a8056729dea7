package event

import "slices"

// OpenSteps is a sink that remembers the steps under way, for a view that ends before they do.
// It is not safe for concurrent use.
type OpenSteps struct{ ids []uint64 }

// Emit implements Sink.
func (s *OpenSteps) Emit(e Event) {
	switch body := e.Body.(type) {
	case StepBegan:
		s.ids = append(s.ids, body.ID)
	case StepEnded:
		s.ids = slices.DeleteFunc(s.ids, func(id uint64) bool { return id == body.ID })
	}
}

// End tells view that those steps, and any batch, are over.
func (s *OpenSteps) End(view Sink) {
	events := Reporter{Sink: view}
	for _, id := range s.ids {
		events.Emit(StepEnded{ID: id})
	}
	events.Emit(BatchEnded{})
}
