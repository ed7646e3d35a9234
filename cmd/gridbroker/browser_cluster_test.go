//go:build linux && browser

package main

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/gridbroker/gridbroker/broker/api"
)

const clustersOfEverySize = `sites:
  - name: alps
    manager: builtin
    clusters:
      - {name: chartreuse-gpu, nodes: 40, cores_per_node: 48, speed: 100, price: 0.01}
  - name: plain
    manager: builtin
    clusters:
      - {name: many, nodes: 200, cores_per_node: 2, price: 0.01}
  - name: turns
    manager: builtin
    policy: gang
    quantum: 2s
    clusters:
      - {name: one, nodes: 1, cores_per_node: 2, price: 0.01}
`

// occupy submits an application that runs until the test ends.
func (u *user) occupy(name, keys string) {
	u.write("app.yaml", fmt.Sprintf("name: %s\ncommand: sleep 3000\n%s\n", name, keys))
	u.run(0, "submit", "app.yaml")
}

func TestAClustersPageShowsEveryLeaseAndMovesInPlace(t *testing.T) {
	t.Parallel()
	host := newUser(t)
	host.write("grid.yaml", clustersOfEverySize)
	broker := host.serve("--grid", "grid.yaml")
	member := broker.member("lab")
	member.occupy("single", "sites: [alps]\nestimate: 20h")
	member.occupy("pair", "sites: [plain]\nestimate: 10m\nresources: {nodes: 2, cores_per_node: 2}")
	member.occupy("first", "sites: [turns]\nestimate: 10m\nresources: {cores: 2}")
	b := member.browse(broker.url).logInAs(member)

	b.open("/grid").sees("speed 100")
	b.open("/grid/alps/chartreuse-gpu").sees("1 of 48 cores", "chartreuse-gpu-40").inspect("cluster-40-nodes").fitsAPhone(1)
	b.open("/grid/alps/chartreuse-gpu?span=604800").fitsAPhone(1)
	b.open("/grid/plain/many").sees("4 of 64 cores", "many-193 to many-200").inspect("cluster-200-nodes").fitsAPhone(2)
	if !b.holds(`[...document.querySelectorAll(".map")].every((map) => map.clientWidth / 8 >= 30) && document.querySelectorAll(".map text").length === 200`) {
		t.Error("the cells are too small to read, or lack their numbers")
	}
	b.open("/grid/turns/one").sees("2 of 2 cores")
	member.occupy("second", "sites: [turns]\nestimate: 10m\nresources: {cores: 2}")
	b.open("/grid/turns/one").sees("2 of 2 cores, 2 more taking turns").inspect("cluster-gang").fitsAPhone(2)
	b.until(`document.querySelectorAll("#node-0 .running").length === 2 && new Set([...document.querySelectorAll("#node-0 .running")].map((bar) => bar.getAttribute("y"))).size === 2`)

	b.open("/grid/plain/many").do(chromedp.EmulateViewport(1000, 600))
	b.showsDetailsByKeyboard()
	b.movesByKeysAndMouse()
	b.movesByTouch()
}

// fitsAPhone checks that at least some bars are there, that each can be seen, and that no name or time is cut.
func (b *browser) fitsAPhone(bars int) *browser {
	b.Helper()
	b.do(chromedp.EmulateViewport(390, 800)).until(fmt.Sprint(`document.querySelectorAll(".row rect").length >= `, bars))
	faults, err := valueIn[[]string](b, `(() => {
		const all = (selector) => [...document.querySelectorAll(selector)], box = (element) => element.getBoundingClientRect();
		const axis = box(document.querySelector(".axis")), times = all(".axis text").filter((time) => box(time).width > 0);
		return [
			...all(".row rect").filter((bar) => box(bar).width < 3.5 || box(bar).height < 5.5),
			...all(".tiles b, .blocks b, .row h3").filter((name) => name.scrollWidth > name.clientWidth),
			...times.filter((time, i) => box(time).left < (i ? box(times[i - 1]).right : axis.left - 1) || box(time).right > axis.right + 1),
		].map((element) => element.outerHTML);
	})()`)
	if b.must(err); len(faults) > 0 {
		b.Errorf("these are too small, or cut: %q", faults)
	}
	return b
}

func (b *browser) showsDetailsByKeyboard() {
	b.script(`document.querySelector(".row a").focus()`).press(kb.Enter).sees("Running, from", "4 cores (2 on each of 2 nodes) on many-").inspect("cluster-details")
	if !b.holds(`document.activeElement.matches(".row a") && document.querySelectorAll(".picked").length === 2`) {
		b.Error("the bar lost the focus, or the lease is not marked on both its nodes")
	}
	b.press(kb.Escape).until(`!document.querySelector("#details .card")`)
}

// The chart is moved at a fixed time, in the past, so that the clock has no part in what is expected.
const (
	chartAt   = 1_700_000_000_000
	chartSpan = 1920
)

// openChart gives a point of the chart that is in view, a third of the way from its left, and its width.
func (b *browser) openChart() (x, y, width float64) {
	b.open(fmt.Sprintf("/grid/plain/many?at=%d&span=%d", chartAt, chartSpan))
	b.script(`(document.getElementById("viewport").scrollIntoView(), window.scrolledTo = scrollY)`)
	place, err := valueIn[struct{ Left, Width float64 }](b, `document.getElementById("viewport").getBoundingClientRect()`)
	b.must(err)
	return place.Left + place.Width/3, 300, place.Width
}

// arrivesAt waits until the broker has drawn a view, some seconds from chartAt, and the address holds it.
// The page must not have been loaded again, nor scrolled.
func (b *browser) arrivesAt(seconds, span float64) {
	b.Helper()
	b.waitFor(fmt.Sprintf("a view of %v s at %v s", span, seconds), func() bool {
		shown, _ := valueIn[struct{ At, Span, Search string }](b, `({...document.getElementById("gantt").dataset, search: location.search.slice(1)})`)
		query, _ := url.ParseQuery(shown.Search)
		at, _ := strconv.ParseFloat(shown.At, 64)
		drawnSpan, _ := strconv.ParseFloat(shown.Span, 64)
		// A pointer's place is rounded to a pixel.
		return math.Abs((at-chartAt)/1000-seconds) < span/50 && math.Abs(drawnSpan-span) < span/50 && query.Get("at") == shown.At && query.Get("span") == shown.Span
	})
	if !b.holds(`Math.abs(window.scrolledTo - scrollY) < 40`) {
		b.Error("the page was loaded again, or scrolled")
	}
}

func (b *browser) mouse(events ...input.DispatchMouseEventParams) {
	b.Helper()
	for _, event := range events {
		_, err := chromedp.Call(b.tab, input.DispatchMouseEvent, event)
		b.must(err)
	}
}

func (b *browser) movesByKeysAndMouse() {
	b.do(chromedp.EmulateViewport(1000, 600))
	x, y, width := b.openChart()
	b.press("+++-" + kb.ArrowRight + kb.ArrowRight + kb.ArrowRight + kb.ArrowRight + kb.ArrowLeft + "jjjk").sees("Nodes 65 to 96 of 200")
	b.arrivesAt(480, 480)

	b.mouse(
		input.DispatchMouseEventParams{Type: "mousePressed", X: x, Y: y, Button: "left", ClickCount: 1},
		input.DispatchMouseEventParams{Type: "mouseMoved", X: x + width/4, Y: y, Button: "left"},
		input.DispatchMouseEventParams{Type: "mouseMoved", X: x + width/2, Y: y, Button: "left"},
		input.DispatchMouseEventParams{Type: "mouseReleased", X: x + width/2, Y: y, Button: "left", ClickCount: 1})
	b.arrivesAt(240, 480)
	// Chromium wants both deltas of the wheel, and the library leaves out a zero.
	const ctrl, none = 2, 0.001
	// The moment under the pointer stays there.
	b.mouse(input.DispatchMouseEventParams{Type: "mouseWheel", X: x + width/2, Y: y, DeltaX: none, DeltaY: -240, Modifiers: ctrl})
	b.arrivesAt(360, 240)
	b.mouse(input.DispatchMouseEventParams{Type: "mouseWheel", X: x, Y: y, DeltaX: width / 2, DeltaY: none})
	b.arrivesAt(480, 240)
	b.mouse(input.DispatchMouseEventParams{Type: "mouseWheel", X: x, Y: y, DeltaX: none, DeltaY: 200})
	b.until(`scrollY > scrolledTo + 100`)
	b.press("n").until(`!location.search.includes("at=") && document.querySelector(".now")`)
}

// swipe puts fingers down, moves them in some steps, and lifts them. Each is given as x and y, from and to.
func (b *browser) swipe(fingers ...[4]float64) {
	b.Helper()
	touch := func(event input.DispatchTouchEventParams, share float64, fingers ...[4]float64) {
		event.TouchPoints = []*input.TouchPoint{}
		for _, f := range fingers {
			event.TouchPoints = append(event.TouchPoints, &input.TouchPoint{X: f[0] + share*(f[2]-f[0]), Y: f[1] + share*(f[3]-f[1])})
		}
		_, err := chromedp.Call(b.tab, input.DispatchTouchEvent, event)
		b.must(err)
	}
	touch(input.DispatchTouchEventParams{Type: "touchStart"}, 0, fingers...)
	for _, share := range []float64{0.5, 0.75, 1} {
		touch(input.DispatchTouchEventParams{Type: "touchMove"}, share, fingers...)
	}
	touch(input.DispatchTouchEventParams{Type: "touchEnd"}, 1)
}

func (b *browser) movesByTouch() {
	// On a slow machine a finger may rest for long enough to open a menu, or to select text.
	const noLongPress = `["contextmenu", "selectstart"].forEach((name) => addEventListener(name, (event) => event.preventDefault()))`
	b.do(chromedp.EmulateViewport(390, 600))
	_, err := chromedp.Call(b.tab, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: true})
	b.must(err)
	b.open("/grid/plain/many").script(noLongPress)
	b.poll("the details of a bar that is tapped", func() bool {
		bar, err := valueIn[struct{ X, Y float64 }](b, `((bar) => (bar.scrollIntoView({block: "center"}), bar.getBoundingClientRect()))(document.querySelector(".row .running"))`)
		b.must(err)
		b.swipe([4]float64{bar.X + 10, bar.Y + 10, bar.X + 10, bar.Y + 10})
		return b.holds(`document.querySelector("#details .card")`)
	})
	x, y, width := b.openChart()
	b.script(noLongPress).swipe([4]float64{x - 40, y, x - 80, y}, [4]float64{x + 40, y, x + 80, y})
	b.arrivesAt(0, 960)
	b.swipe([4]float64{x + width/2, y, x, y})
	b.arrivesAt(480, 960)
	b.swipe([4]float64{x, y, x, y - 200})
	b.until(`scrollY > scrolledTo + 100`)
}

func TestAClusterWhoseAgentHasStoppedLooksOld(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--local=false")
	member := broker.member("lab")
	s := newSite(broker.guest("--site", "builtin"), builtinManager())
	s.offerTo(broker)
	b := member.browse(broker.url).logInAs(member)
	member.occupy("forgotten", "estimate: 10m")
	b.open("/grid/builtin/c").sees("Nodes now", "1 of 4 cores")
	s.agent.crash()
	b.sees("The agent of builtin does not report. These figures are", "was 1 of 4 cores").inspect("cluster-old")
	b.do(chromedp.EmulateViewport(390, 300)).script("scrollTo(0, document.body.scrollHeight)")
	if !b.holds(`scrollY > 0 && document.querySelector("#age .notice").getBoundingClientRect().top >= 0 && !document.querySelector(".tiles:not(.old), .row:not(.old)")`) {
		t.Error("the age is out of view, or some figures look new")
	}
	s.offerTo(broker)
	b.sees("Nodes now").until(`!document.querySelector("main .old, #age .notice")`)
}

// offerTo starts the agent of a site that belongs to the account "lab", and waits for its offer.
func (s *site) offerTo(broker *served) {
	s.write("site.yaml", s.describe("allow: [lab], owner: lab"))
	s.agent = s.startHere(binary, "agent", "--site", "site.yaml", "--broker", broker.url)
	s.poll("the site's offer", func() bool {
		return slices.ContainsFunc(decode[[]api.Site](broker.run(0, "sites", "--json")), func(site api.Site) bool { return len(site.Clusters) > 0 })
	})
}
