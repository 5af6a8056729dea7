package tunnel

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

const scripts = "../../../compose-templates/agent/"

// nodePipe runs pipe.js here, as an engine would in a container. started gets a function that kills it.
func nodePipe(target string, started func(kill func())) Pipe {
	return func(ctx context.Context, stream io.ReadWriter) error {
		ctx, kill := context.WithCancel(ctx)
		defer kill()
		started(kill)
		cmd := exec.CommandContext(ctx, "node", scripts+"pipe.js", target)
		cmd.Stdout = stream
		input, err := cmd.StdinPipe()
		if err != nil {
			return err
		}
		go func() {
			defer input.Close()
			_, _ = io.Copy(input, stream)
		}()
		return cmd.Run()
	}
}

// openTunnel returns the address of the container's end, and a function that breaks the pipe.
func openTunnel(t *testing.T, handler http.HandlerFunc) (address string, breakPipe func()) {
	t.Helper()
	socket := "test-" + rand.Text()
	kills := make(chan func(), 100)
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	serving.Go(func() { Serve(t.Context(), nodePipe(socket, func(kill func()) { kills <- kill }), handler) })

	const open = `require(process.argv[1]).openTunnel(process.argv[2]).then(console.log)`
	cmd := exec.CommandContext(t.Context(), "node", "-e", open, scripts+"tunnel.js", socket)
	output, err := cmd.StdoutPipe()
	assert.NilError(t, err)
	assert.NilError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	assert.NilError(t, err)
	return "http://" + strings.TrimSpace(line), func() { (<-kills)() }
}

func post(address, body string) (string, error) {
	response, err := http.Post(address, "text/plain", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(answer)), err
}

func TestLargeCallsShareTheTunnel(t *testing.T) {
	address, _ := openTunnel(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header()["Set-Cookie"] = []string{"a=1", "b=2"}
		fmt.Fprintf(w, "%s %s", r.RequestURI, body)
	})
	var calls sync.WaitGroup
	for n := range 4 {
		calls.Go(func() {
			body, path := strings.Repeat(fmt.Sprint(n), 3<<20), fmt.Sprintf("/a%%2Fb?n=%d", n)
			answer, err := post(address+path, body)
			assert.Check(t, err)
			assert.Check(t, answer == "200 "+path+" "+body, "call %d got %.80s", n, answer)
		})
	}
	calls.Wait()
}

func TestAnAnswerStreamsAndCanBeCancelled(t *testing.T) {
	cancelled := make(chan struct{})
	address, breakPipe := openTunnel(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "first")
		if r.URL.Path == "/whole" {
			return
		}
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		if r.URL.Path == "/cancelled" {
			close(cancelled)
		}
	})
	begin := func(path string) io.ReadCloser {
		response, err := http.Get(address + path)
		assert.NilError(t, err)
		line, err := bufio.NewReader(response.Body).ReadString('\n')
		assert.NilError(t, err)
		assert.Equal(t, line, "first\n")
		return response.Body
	}
	assert.NilError(t, begin("/cancelled").Close())
	<-cancelled

	// An answer that is cut short must not look whole, and the next call gets a new pipe.
	cut := begin("/cut")
	defer cut.Close()
	breakPipe()
	_, err := io.ReadAll(cut)
	assert.Check(t, cmp.ErrorIs(err, io.ErrUnexpectedEOF))
	answer, err := post(address+"/whole", "")
	assert.NilError(t, err)
	assert.Equal(t, answer, "200 first\n")
}

func TestABrowserReachesTheLogin(t *testing.T) {
	login := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "got ", r.URL.RawQuery)
	}))
	defer login.Close()
	port := login.Listener.Addr().(*net.TCPAddr).Port
	_, err := Listen(port)
	assert.Check(t, cmp.ErrorContains(err, "in use"))

	loopback, err := Listen(0)
	assert.NilError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var forwarding sync.WaitGroup
	forwarding.Go(func() { loopback.Forward(ctx, nodePipe(fmt.Sprint(port), func(func()) {})) })
	for _, listener := range loopback.listeners {
		answer, err := post("http://"+listener.Addr().String()+"/auth/callback?code=1", "")
		assert.Check(t, err)
		assert.Check(t, cmp.Equal(answer, "200 got code=1"))
	}
	stop()
	forwarding.Wait()
	_, err = loopback.listeners[0].Accept()
	assert.Check(t, cmp.ErrorIs(err, net.ErrClosed))
}
