//go:build linux && browser

package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// driver is what a test can do in a tab of either browser.
type driver interface {
	navigate(url string) error
	goBack() error
	evaluate(expression string) (json.RawMessage, error)
	// typeInto sends keys to an element. With no selector they go to the one that has the focus.
	typeInto(selector, keys string) error
	chooseFiles(selector string, paths []string) error
	openTab() (driver, error)
}

// browser is a tab that shows the dashboard at url.
type browser struct {
	*user
	driver
	url string
	// chromiumTab is nil in Firefox.
	*chromiumTab
}

// inEachBrowser runs a test in Chromium and in Firefox.
func inEachBrowser(t *testing.T, test func(t *testing.T, browse func(u *user, url string) *browser)) {
	for name, browse := range map[string]func(*user, string) *browser{"chromium": (*user).browse, "firefox": (*user).browseInFirefox} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, browse)
		})
	}
}

func (u *user) newBrowser(tab driver, url string) *browser {
	b := &browser{user: u, driver: tab, url: url}
	b.chromiumTab, _ = tab.(*chromiumTab)
	u.Cleanup(func() {
		if u.Failed() {
			u.Logf("the page says:\n%s", b.text())
		}
	})
	return b
}

func (b *browser) did(err error) *browser {
	b.Helper()
	b.must(err)
	return b
}

func (b *browser) open(path string) *browser {
	b.Helper()
	return b.did(b.driver.navigate(b.url + path))
}

// back presses the browser's Back button, and waits for the page: its loading would cut off the next step.
func (b *browser) back() *browser {
	b.Helper()
	const pageID = "String(performance.timeOrigin)"
	left, err := valueIn[string](b, pageID)
	b.must(err)
	return b.did(b.driver.goBack()).until(fmt.Sprintf("%s !== %q", pageID, left))
}

// newTab opens another tab, with the same login.
func (b *browser) newTab() *browser {
	b.Helper()
	tab, err := b.driver.openTab()
	b.must(err)
	return b.newBrowser(tab, b.url)
}

func (b *browser) press(keys string) *browser { return b.fill("", keys) }

// fill types at the end of a field.
func (b *browser) fill(selector, text string) *browser {
	b.Helper()
	return b.did(b.driver.typeInto(selector, text))
}

// retype empties a field first.
func (b *browser) retype(selector, text string) *browser {
	b.Helper()
	return b.script(fmt.Sprintf(`document.querySelector(%q).value = ""`, selector)).fill(selector, text)
}

func (b *browser) attach(field string, files ...string) *browser {
	b.Helper()
	return b.did(b.driver.chooseFiles("[name="+field+"]", files))
}

// script evaluates an expression for its effect.
func (b *browser) script(expression string) *browser {
	b.Helper()
	_, err := b.driver.evaluate("void (" + expression + ")")
	return b.did(err)
}

// click finds and clicks in one step, since a live update may replace the element.
func (b *browser) click(selector string) *browser {
	b.Helper()
	return b.script(fmt.Sprintf("document.querySelector(%q).dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true}))", selector))
}

func valueIn[Value any](b *browser, expression string) (value Value, err error) {
	encoded, err := b.driver.evaluate(expression)
	if err != nil {
		return value, err
	}
	return value, json.Unmarshal(encoded, &value)
}

// text is empty between two pages.
func (b *browser) text() string {
	text, _ := valueIn[string](b, `document.readyState === "complete" ? document.body.innerText : ""`)
	return text
}

// typed gives what a field holds.
func (b *browser) typed(selector string) string {
	b.Helper()
	text, err := valueIn[string](b, fmt.Sprintf("document.querySelector(%q).value", selector))
	b.must(err)
	return text
}

func (b *browser) holds(condition string) bool {
	b.Helper()
	yes, err := valueIn[bool](b, "Boolean("+condition+")")
	b.must(err)
	return yes
}

// until waits for a condition on the page, also across a change of page.
func (b *browser) until(condition string) *browser {
	b.Helper()
	b.waitFor(condition, func() bool {
		yes, _ := valueIn[bool](b, `document.readyState === "complete" && Boolean(`+condition+")")
		return yes
	})
	return b
}

// sees waits for each phrase, and reloads nothing.
func (b *browser) sees(phrases ...string) *browser {
	b.Helper()
	for _, phrase := range phrases {
		b.waitFor(fmt.Sprintf("%q on the page", phrase), func() bool { return strings.Contains(b.text(), phrase) })
	}
	return b
}

// logInAs logs in with the token in the user's home.
func (b *browser) logInAs(member *user) *browser {
	b.Helper()
	return b.open("/login").fill("[name=token]", strings.TrimSpace(member.read("token"))).click("#login button").sees("Log out")
}
