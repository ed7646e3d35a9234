//go:build linux && browser

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// chromiumTab fails the test on a script's error, and on a breach of the page's policy, which forbids other hosts.
type chromiumTab struct {
	test testing.TB
	tab  context.Context
}

func (u *user) browse(url string) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needs.Program(u, "chromium")), chromedp.IgnoreCertErrors, chromedp.WSURLReadTimeout(patience))
	chromium, stop := chromedp.NewExecAllocator(context.Background(), options...)
	u.Cleanup(stop)
	return u.newBrowser(newChromiumTab(u, chromium), url)
}

// failedRequest matches what the console says when a test asks for a page that is refused, or stops a broker.
var failedRequest = regexp.MustCompile(`responded with a status of (4|503)|net::ERR_`)

func newChromiumTab(t testing.TB, parent context.Context) *chromiumTab {
	tab, closeTab := chromedp.NewContext(parent)
	console := chromedp.Console(tab)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range console {
			if err == nil && message.Type != "debug" && !failedRequest.MatchString(message.Text) {
				t.Errorf("in the browser's console: %s", message.Text)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		listening.Wait()
	})
	return &chromiumTab{t, tab}
}

func (c *chromiumTab) perform(actions ...chromedp.Action[chromedp.Void]) error {
	ctx, cancel := context.WithTimeout(c.tab, patience)
	defer cancel()
	// A tab behind another gets no keys, and no live updates.
	if _, err := chromedp.Call(ctx, page.BringToFront, struct{}{}); err != nil {
		return err
	}
	return chromedp.Do(ctx, actions...)
}

func (c *chromiumTab) navigate(url string) error { return c.perform(chromedp.Navigate(url)) }

func (c *chromiumTab) goBack() error {
	return c.perform(chromedp.Evaluate[chromedp.Void]("history.back()"))
}

func (c *chromiumTab) evaluate(expression string) (json.RawMessage, error) {
	encoded, err := chromedp.Run(c.tab, chromedp.Evaluate[string]("JSON.stringify(("+expression+") ?? null)"))
	return json.RawMessage(encoded), err
}

func (c *chromiumTab) typeInto(selector, keys string) error {
	if selector == "" {
		return c.perform(chromedp.KeyEvent(keys))
	}
	return c.perform(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

func (c *chromiumTab) chooseFiles(selector string, paths []string) error {
	return c.perform(chromedp.SetUploadFiles(chromedp.CSS(selector), paths))
}

func (c *chromiumTab) openTab() (driver, error) { return newChromiumTab(c.test, c.tab), nil }

// do is for what only Chromium is asked to do, such as touch.
func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) *browser {
	b.Helper()
	return b.did(b.perform(actions...))
}

// inspect checks that no markup of a user's became an element and, in Chromium, that the page fits a phone.
// It leaves pictures in the folder that GRIDBROKER_SCREENSHOTS names.
func (b *browser) inspect(name string) *browser {
	b.Helper()
	if b.holds(`document.querySelector("main img:not([src^='/']), main script, main i")`) {
		b.Errorf("%s has an element that a user wrote", name)
	}
	if b.chromiumTab == nil {
		return b
	}
	for _, device := range []struct {
		name  string
		width int64
	}{{"phone", 390}, {"desk", 1440}} {
		b.do(chromedp.EmulateViewport(device.width, 800))
		if b.holds("document.documentElement.scrollWidth > innerWidth") {
			b.Errorf("%s is wider than a %s", name, device.name)
		}
		if folder := os.Getenv("GRIDBROKER_SCREENSHOTS"); folder != "" {
			b.photograph(filepath.Join(folder, name+"-"+device.name))
		}
	}
	return b
}

func (b *browser) photograph(stem string) {
	for _, theme := range []string{"dark", "light"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}}
		_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, media)
		b.must(err)
		picture, err := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
		b.must(cmp.Or(err, os.WriteFile(stem+"-"+theme+".png", picture, 0o644)))
	}
}
