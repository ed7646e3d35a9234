//go:build linux && browser

package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// marionette is a connection to Firefox's own protocol for automation. Debian has no geckodriver.
// A message is its length, a colon, and a JSON list.
type marionette struct {
	net.Conn
	answers *bufio.Reader
	// window is the tab that commands go to.
	window string
}

type arguments map[string]any

func (m *marionette) receive() ([]byte, error) {
	var length int
	if _, err := fmt.Fscanf(m.answers, "%d:", &length); err != nil {
		return nil, err
	}
	message := make([]byte, length)
	_, err := io.ReadFull(m.answers, message)
	return message, err
}

// call sends a command of WebDriver, and decodes its result unless that is nil.
func (m *marionette) call(command string, given arguments, result any) error {
	request, err := json.Marshal([]any{0, 1, "WebDriver:" + command, given})
	if err = cmp.Or(err, m.SetDeadline(time.Now().Add(patience))); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(m, "%d:%s", len(request), request); err != nil {
		return err
	}
	message, err := m.receive()
	var failure struct{ Error, Message string }
	if err = cmp.Or(err, json.Unmarshal(message, &[4]any{nil, nil, &failure, result})); err != nil {
		return err
	}
	if failure.Error != "" {
		return fmt.Errorf("%s: %s: %s", command, failure.Error, failure.Message)
	}
	return nil
}

// firefoxSettings let it pick a free port, and keep it from asking other hosts for anything.
const firefoxSettings = `user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("fission.autostart", false);
`

// oneFirefox lets one run at a time, since it takes a small machine's whole CPU to start.
var oneFirefox sync.Mutex

func (u *user) browseInFirefox(url string) *browser {
	u.Helper()
	program := needs.Program(u, "firefox-esr")
	oneFirefox.Lock()
	u.Cleanup(oneFirefox.Unlock)
	// The end of a user ends their processes.
	owner := newUser(u.TB)
	owner.write("profile/user.js", firefoxSettings)
	firefox := owner.startProgram(program, "--headless", "--marionette", "--no-remote", "--profile", owner.path("profile"))
	go firefox.Wait()
	m := &marionette{}
	u.waitFor("Firefox to listen", func() bool {
		if port := strings.TrimSpace(owner.read("profile/MarionetteActivePort")); port != "" {
			m.Conn, _ = net.Dial("tcp", "127.0.0.1:"+port)
		}
		return m.Conn != nil
	})
	u.Cleanup(func() { m.Close() })
	m.answers = bufio.NewReader(m)
	_, err := m.receive()
	u.must(err)
	u.must(m.call("NewSession", arguments{"acceptInsecureCerts": true, "timeouts": arguments{"implicit": patience.Milliseconds() / 2, "script": patience.Milliseconds()}}, nil))
	var window struct{ Value string }
	u.must(m.call("GetWindowHandle", arguments{}, &window))
	return u.newBrowser(&firefoxTab{m, window.Value}, url)
}

type firefoxTab struct {
	marionette *marionette
	handle     string
}

func (f *firefoxTab) call(command string, given arguments, result any) error {
	if f.marionette.window != f.handle {
		if err := f.marionette.call("SwitchToWindow", arguments{"handle": f.handle}, nil); err != nil {
			return err
		}
		f.marionette.window = f.handle
	}
	return f.marionette.call(command, given, result)
}

func (f *firefoxTab) navigate(url string) error {
	return f.call("Navigate", arguments{"url": url}, nil)
}

func (f *firefoxTab) goBack() error { return f.call("Back", arguments{}, nil) }

func (f *firefoxTab) evaluate(expression string) (json.RawMessage, error) {
	var result struct{ Value json.RawMessage }
	err := f.call("ExecuteScript", arguments{"script": "return (" + expression + ") ?? null"}, &result)
	return result.Value, err
}

// webDriverKeys turns chromedp's names of keys into WebDriver's.
var webDriverKeys = strings.NewReplacer(kb.Enter, "\ue007", kb.Tab, "\ue004", kb.Backspace, "\ue003")

func (f *firefoxTab) typeInto(selector, keys string) error {
	var element struct {
		Value struct {
			ID string `json:"element-6066-11e4-a52e-4f735466cecf"`
		}
	}
	if err := f.call("FindElement", arguments{"using": "css selector", "value": cmp.Or(selector, ":focus, body:not(:focus-within)")}, &element); err != nil {
		return err
	}
	return f.call("ElementSendKeys", arguments{"id": element.Value.ID, "text": webDriverKeys.Replace(keys)}, nil)
}

func (f *firefoxTab) chooseFiles(selector string, paths []string) error {
	return f.typeInto(selector, strings.Join(paths, "\n"))
}

func (f *firefoxTab) openTab() (driver, error) {
	var window struct{ Handle string }
	err := f.call("NewWindow", arguments{"type": "tab"}, &window)
	return &firefoxTab{f.marionette, window.Handle}, err
}
