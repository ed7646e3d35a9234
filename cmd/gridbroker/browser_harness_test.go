//go:build linux && browser

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// browser is a tab of Chromium. A script's error fails the test, and so does a breach of the page's policy, which forbids other hosts.
type browser struct {
	*user
	tab context.Context
	url string
}

func (u *user) browse(url string) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needs.Program(u, "chromium")), chromedp.NoSandbox, chromedp.WSURLReadTimeout(patience))
	chromium, stop := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(chromium)
	console := chromedp.Console(tab)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range console {
			if err == nil && message.Type != "debug" && !strings.Contains(message.Text, "responded with a status of 4") {
				u.Errorf("in the browser's console: %s", message.Text)
			}
		}
	})
	b := &browser{u, tab, url}
	u.Cleanup(func() {
		if u.Failed() {
			u.Logf("the page says:\n%s", b.text())
		}
		closeTab()
		stop()
		listening.Wait()
	})
	return b
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) *browser {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		b.Fatal(err)
	}
	return b
}

func (b *browser) open(path string) *browser  { return b.do(chromedp.Navigate(b.url + path)) }
func (b *browser) press(keys string) *browser { return b.do(chromedp.KeyEvent(keys)) }

func (b *browser) fill(selector, text string) *browser {
	return b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b *browser) attach(field string, files ...string) *browser {
	return b.do(chromedp.SetUploadFiles(chromedp.CSS("[name="+field+"]"), files))
}

// click finds and clicks in one step, since a live update may replace the element.
func (b *browser) click(selector string) *browser {
	return b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("document.querySelector(%q).dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true}))", selector)))
}

// text is empty between two pages.
func (b *browser) text() string {
	text, _ := chromedp.Run(b.tab, chromedp.Evaluate[string](`document.readyState === "complete" ? document.body.innerText : ""`))
	return text
}

func (b *browser) holds(condition string) bool {
	b.Helper()
	yes, err := chromedp.Run(b.tab, chromedp.Evaluate[bool]("Boolean("+condition+")"))
	b.must(err)
	return yes
}

// sees waits for each phrase, and reloads nothing.
func (b *browser) sees(phrases ...string) *browser {
	b.Helper()
	for _, phrase := range phrases {
		b.waitFor(fmt.Sprintf("%q on the page", phrase), func() bool { return strings.Contains(b.text(), phrase) })
	}
	return b
}

// inspect checks that no markup of a user's became an element, and that the page fits a phone.
// It leaves pictures in the folder that GRIDBROKER_SCREENSHOTS names.
func (b *browser) inspect(name string) *browser {
	b.Helper()
	if b.holds(`document.querySelector("main img:not([src^='/']), main script, main i")`) {
		b.Errorf("%s has an element that a user wrote", name)
	}
	for _, look := range []struct {
		device, theme string
		width         int64
	}{{"phone", "dark", 390}, {"phone", "light", 390}, {"desk", "dark", 1440}, {"desk", "light", 1440}} {
		theme := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.theme}}}
		_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, theme)
		b.do(chromedp.EmulateViewport(look.width, 800)).must(err)
		if b.holds("document.documentElement.scrollWidth > innerWidth") {
			b.Errorf("%s is wider than a %s", name, look.device)
		}
		if folder := os.Getenv("GRIDBROKER_SCREENSHOTS"); folder != "" {
			picture, err := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
			b.must(cmp.Or(err, os.WriteFile(filepath.Join(folder, name+"-"+look.device+"-"+look.theme+".png"), picture, 0o644)))
		}
	}
	return b
}
