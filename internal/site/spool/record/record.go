package record

import (
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/bell"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// Contract is all that a worker knows of its lease. It never changes.
type Contract struct {
	// Site is the site's name, which tasks read in GRIDBROKER_SITE.
	Site  string     `json:"site"`
	Terms wire.Terms `json:"terms"`
	// Setup is the site's text for a shell, which runs before the first task.
	Setup string `json:"setup,omitempty"`
	// Data has the path of each data set that the program names, in its order.
	Data []string `json:"data,omitempty"`
	// Workdirs lists the folders in and below which the site lets the account work in place.
	Workdirs []string `json:"workdirs,omitempty"`
	// Apptainer is the site's name for that program, if it states one.
	Apptainer string `json:"apptainer,omitempty"`
	// Confinement is nil for tasks that may do whatever the site's Unix account can.
	Confinement *Confinement `json:"confinement,omitempty"`
	// StartBy is the last moment, on the site's clock, at which a worker may start.
	StartBy time.Time `json:"start_by"`
	// Start is the moment of its reservation, if it has one.
	Start time.Time `json:"start,omitzero"`
	// Batch says that a batch manager runs the job, and may suspend it without telling the worker.
	Batch bool `json:"batch,omitempty"`
	// Limits is nil where the worker holds tasks to none.
	Limits *Limits `json:"limits,omitempty"`
	// Bell, if set, is the agent's, which is on the worker's host. That agent rings the lease's own bell at each change of the feed.
	Bell bell.Name `json:"bell,omitempty"`
	// Patience is how long a worker waits with nothing to run before it leaves.
	Patience time.Duration `json:"patience"`
}

// Feed is a part of what the agent tells a worker. Its recall, its cancellations and its stop
// take effect before any of its tasks can start.
type Feed struct {
	Tasks []wire.Task `json:"tasks,omitempty"`
	// Recall takes back every task up to this ticket that has not started.
	Recall wire.Ticket `json:"recall,omitempty"`
	// Cancel has the tickets whose tasks must not start, or must end if they have.
	Cancel Tickets `json:"cancel,omitempty"`
	Stop   bool    `json:"stop,omitempty"`
	// Last says that no task is expected after those of this part, so a worker with nothing left need not wait.
	Last bool `json:"last,omitempty"`
	// Renewal grows each time that the worker's heartbeat timeout restarts.
	Renewal int `json:"renewal,omitempty"`
	// Coming grows while tasks wait for their inputs, so that an idle worker does not leave.
	Coming int `json:"coming,omitempty"`
	// Paid raises the lease's paid time.
	Paid time.Duration `json:"paid,omitempty"`
	// Sessions lists those that are open, oldest first, when the last of them has changed. Their files are there already.
	Sessions []wire.Session `json:"sessions,omitempty"`
}

// Empty reports whether the feed says nothing.
func (f Feed) Empty() bool {
	return f.Quiet() && f.Renewal == 0 && f.Paid == 0 && !f.Last && len(f.Sessions) == 0
}

// Quiet reports whether the feed has no tasks, recall, cancellation, stop or notice of coming tasks.
func (f Feed) Quiet() bool {
	return len(f.Tasks) == 0 && f.Recall == 0 && len(f.Cancel) == 0 && !f.Stop && f.Coming == 0
}

// Add continues the feed with a later part.
func (f *Feed) Add(later Feed) {
	f.Tasks = append(f.Tasks, later.Tasks...)
	f.Recall, f.Cancel = max(f.Recall, later.Recall), f.Cancel.Union(later.Cancel)
	f.Stop, f.Last = f.Stop || later.Stop, f.Last || later.Last
	f.Renewal, f.Paid, f.Coming = max(f.Renewal, later.Renewal), max(f.Paid, later.Paid), max(f.Coming, later.Coming)
	if len(later.Sessions) > 0 {
		f.Sessions = later.Sessions
	}
}

// Fed is how far a lease's feed has got.
type Fed struct {
	Ticket  wire.Ticket
	Recall  wire.Ticket
	Cancel  Tickets
	Stop    bool
	Last    bool
	Renewal int
	Coming  int
	Paid    time.Duration
	// Session is the newest one.
	Session wire.SessionID
}

// News gives the part of feed that has not been fed yet. It leaves out tasks
// that would make a gap in the tickets, and then Last too, since they have yet to come.
func (f Fed) News(feed Feed) Feed {
	news := Feed{Cancel: feed.Cancel.Without(f.Cancel), Stop: feed.Stop && !f.Stop, Last: feed.Last && !f.Last}
	if feed.Recall > f.Recall {
		news.Recall = feed.Recall
	}
	if feed.Paid > f.Paid {
		news.Paid = feed.Paid
	}
	if feed.Coming > f.Coming {
		news.Coming = feed.Coming
	}
	if feed.Renewal > f.Renewal {
		news.Renewal = feed.Renewal
	}
	if n := len(feed.Sessions); n > 0 && feed.Sessions[n-1].ID != f.Session {
		news.Sessions = feed.Sessions
	}
	for _, task := range feed.Tasks {
		if task.Ticket == f.Ticket+1 {
			news.Tasks = append(news.Tasks, task)
			f.Ticket++
		} else if task.Ticket > f.Ticket {
			news.Last = false
		}
	}
	return news
}

// Add takes note of news that has been fed.
func (f *Fed) Add(news Feed) {
	for _, task := range news.Tasks {
		f.Ticket = max(f.Ticket, task.Ticket)
	}
	f.Recall, f.Cancel = max(f.Recall, news.Recall), f.Cancel.Union(news.Cancel)
	f.Stop, f.Last = f.Stop || news.Stop, f.Last || news.Last
	f.Renewal, f.Paid, f.Coming = max(f.Renewal, news.Renewal), max(f.Paid, news.Paid), max(f.Coming, news.Coming)
	if n := len(news.Sessions); n > 0 {
		f.Session = news.Sessions[n-1].ID
	}
}

// Entry is one record of a worker's journal: an event, its hosts or both, its end record,
// or, with none of these, a heartbeat.
type Entry struct {
	// At is the worker's clock: the time since it claimed the lease.
	At    time.Duration `json:"at"`
	Event *wire.Event   `json:"event,omitempty"`
	Hosts []wire.Host   `json:"hosts,omitempty"`
	End   *wire.End     `json:"end,omitempty"`
}

// Journal is a part of what a worker tells the agent.
type Journal struct {
	// Claimed says that a worker has the lease, though it may have written nothing.
	Claimed bool
	// Elapsed is the worker's clock at the latest entry read so far.
	Elapsed time.Duration
	// Events are those of this part only, in order.
	Events []wire.Event
	// Hosts is set if this part tells them.
	Hosts []wire.Host
	// More says that the part was cut at a limit, and entries may follow.
	More bool
	// End is the worker's end record, once every event has been read.
	End *wire.End
}

// Add continues the journal with its next entry.
func (j *Journal) Add(entry Entry) {
	j.Claimed = true
	j.Elapsed = max(j.Elapsed, entry.At)
	if entry.Event != nil {
		j.Events = append(j.Events, *entry.Event)
	}
	if entry.Hosts != nil {
		j.Hosts = entry.Hosts
	}
	if entry.End != nil {
		j.End = entry.End
	}
}
