package grid5000

import (
	"cmp"
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// referenceHertz is the clock of speed 1.
const referenceHertz = 2e9

// node holds the fields that are used from a file in sites/SITE/clusters/CLUSTER/nodes.
type node struct {
	UID          string
	Status       string
	Architecture struct {
		Cores int `json:"nb_cores"`
	}
	Memory struct {
		Size units.Bytes `json:"ram_size"`
	} `json:"main_memory"`
	Processor struct {
		Hertz float64 `json:"clock_speed"`
	}
	Disks    []disk    `json:"storage_devices"`
	Adapters []adapter `json:"network_adapters"`
}

type disk struct {
	Size float64
	// Reservation says that a job has the disk only if it books it.
	Reservation bool
}

type adapter struct {
	Mounted, Management bool
	Switch              string
	Rate                bitRate
}

// bitRate is in bits a second.
type bitRate float64

func (r bitRate) bandwidth() units.Bandwidth { return units.Bandwidth(r / 8) }

// hardware is what the nodes of one cluster have in common.
type hardware struct {
	cores  int
	memory units.Bytes
	speed  float64
}

func (n node) hardware() hardware {
	return hardware{n.Architecture.Cores, n.Memory.Size / units.MiB * units.MiB, n.Processor.Hertz / referenceHertz}
}

// unusable gives the reason to leave a node out, if there is one.
func (n node) unusable() string {
	switch has := n.hardware(); {
	case n.Status == "retired":
		return "retired"
	case has.cores <= 0 || has.memory <= 0 || has.speed <= 0:
		return "no cores, memory or clock speed given"
	}
	return ""
}

// scratch is the first disk that needs no booking, where /tmp lies, in whole GiB.
func (n node) scratch() units.Bytes {
	for _, disk := range n.Disks {
		if !disk.Reservation {
			return units.Bytes(disk.Size) / units.GiB * units.GiB
		}
	}
	return 0
}

// uplink is the fastest adapter that is in use, among those whose switch is named.
func (n node) uplink() (fastest adapter) {
	for _, a := range n.Adapters {
		if a.inUse() && a.Switch != "" && a.Rate > fastest.Rate {
			fastest = a
		}
	}
	return fastest
}

// hasFasterNetwork reports whether the node has a faster network than its uplink, such as InfiniBand, whose
// switches are not described.
func (n node) hasFasterNetwork() bool {
	return slices.ContainsFunc(n.Adapters, func(a adapter) bool { return a.inUse() && a.Rate > n.uplink().Rate })
}

func (a adapter) inUse() bool { return a.Mounted && !a.Management }

// byNumber puts a-2 before a-10.
func byNumber(a, b node) int { return cmp.Or(len(a.UID)-len(b.UID), cmp.Compare(a.UID, b.UID)) }
