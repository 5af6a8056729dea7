package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"
)

// Compose 2.40 has two faults when a build with buildx is interrupted:
//
//   - It runs buildx to learn its version, and slices the answer unchecked. Ctrl-C goes to
//     that process too, so the answer is empty and Compose panics, in a goroutine of its own.
//   - It stops reading buildx's progress when its context ends, and then waits for ever to
//     send the next line.
//
// The only code of ours that can run in that goroutine is the tracing span whose end Compose
// defers around every build. So that span recovers the panic, and tells when a build is stuck.

const (
	buildSpanName = "project/build"
	// buildGrace is how long an interrupted build may take to end by itself.
	buildGrace = 2 * time.Second
	// signalLag is how much later than a child process we may learn of a Ctrl-C.
	signalLag = 250 * time.Millisecond
)

type buildGuardKey struct{}

// buildGuard is how the spans of one call of Compose reach guardBuilds.
type buildGuard struct {
	crash   context.CancelCauseFunc
	abandon func()
}

// guardBuilds runs a call of Compose that may build, and makes it end cleanly when it is interrupted.
func guardBuilds(parent context.Context, call func(context.Context) error) error {
	// Each connection to another engine may have replaced the provider.
	if provider := otel.GetTracerProvider(); !isGuarding(provider) {
		otel.SetTracerProvider(guardingProvider{provider})
	}
	ctx, crash := context.WithCancelCause(parent)
	defer crash(nil)
	abandoned := make(chan struct{})
	guard := buildGuard{crash: crash, abandon: sync.OnceFunc(func() { close(abandoned) })}
	done := make(chan error, 1)
	go func() { done <- call(context.WithValue(ctx, buildGuardKey{}, guard)) }()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return err
		}
	case <-abandoned:
	}
	select {
	case <-parent.Done():
		return parent.Err()
	case <-time.After(signalLag):
		return context.Cause(ctx)
	}
}

type guardingProvider struct{ trace.TracerProvider }

func isGuarding(provider trace.TracerProvider) bool {
	_, ok := provider.(guardingProvider)
	return ok
}

func (p guardingProvider) Tracer(name string, options ...trace.TracerOption) trace.Tracer {
	return guardingTracer{p.TracerProvider.Tracer(name, options...)}
}

type guardingTracer struct{ trace.Tracer }

func (t guardingTracer) Start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	ctx, span := t.Tracer.Start(ctx, name, options...)
	guard, guarded := ctx.Value(buildGuardKey{}).(buildGuard)
	if !guarded || name != buildSpanName {
		return ctx, span
	}
	ended := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-ended:
		case <-time.After(buildGrace):
			guard.abandon()
		}
	})
	return ctx, &buildSpan{Span: span, guard: guard, release: sync.OnceFunc(func() { stop(); close(ended) })}
}

type buildSpan struct {
	trace.Span
	guard   buildGuard
	release func()
}

// End can recover a panic because it is the very call that Compose defers. Compose then
// takes the build for a success, so its context is ended too.
func (s *buildSpan) End(options ...trace.SpanEndOption) {
	if crash := recover(); crash != nil {
		s.guard.crash(fmt.Errorf("the builder crashed (%v); check that `docker buildx version` works, "+
			"or set COMPOSE_BAKE=false to build without it", crash))
	}
	s.release()
	s.Span.End(options...)
}
