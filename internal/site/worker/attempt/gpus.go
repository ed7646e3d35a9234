package attempt

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/sites/agent"
)

const (
	rocrVariable      = "ROCR_VISIBLE_DEVICES"
	levelZeroVariable = "ZE_AFFINITY_MASK"
)

// gpuVariables are those in which managers list a job's GPUs: NVIDIA's, three of AMD's, and Intel's. A site sets any of them.
var gpuVariables = []string{agent.GPUsVariable, rocrVariable, "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", levelZeroVariable}

// shareGPUs gives each slot the variables that show it its own devices of the job, and no others.
func shareGPUs(job []string, slots, each int, onAMD bool) (bySlot [][]string, _ error) {
	bySlot = make([][]string, slots)
	if each == 0 {
		return bySlot, nil
	}
	var given []string
	hasROCR := len(devicesIn(job, rocrVariable, slots*each)) > 0
	for _, name := range gpuVariables {
		if value, set := process.Lookup(job, name); set {
			given = append(given, fmt.Sprintf("%s=%q", name, value))
		}
		devices := devicesIn(job, name, slots*each)
		for slot := 0; slot < slots && devices != nil; slot++ {
			own := slices.Clone(devices[slot*each : (slot+1)*each])
			// AMD's libraries read their other variables, and CUDA's, as indexes into what ROCr leaves.
			if onAMD && hasROCR && name != rocrVariable {
				for i := range own {
					own[i] = strconv.Itoa(i)
				}
			}
			bySlot[slot] = append(bySlot[slot], name+"="+strings.Join(own, ","))
		}
	}
	// A guess could put two leases on one device.
	switch {
	case len(bySlot[0]) > 0:
		return bySlot, nil
	case given == nil:
		return nil, fmt.Errorf("the lease has %d GPUs, and the local manager gave its job none of %s", slots*each, strings.Join(gpuVariables, ", "))
	}
	return nil, fmt.Errorf("the lease has %d GPUs, and the local manager gave its job %s", slots*each, strings.Join(given, " "))
}

// devicesIn gives the devices that a variable lists, or nil if they are too few.
func devicesIn(job []string, name string, wanted int) []string {
	value, _ := process.Lookup(job, name)
	devices := strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
	if cards := joinTiles(devices); name == levelZeroVariable && len(cards) >= wanted {
		return cards
	}
	// Slurm says this where gres.conf names no device files.
	if len(devices) < wanted || value == "NoDevFiles" {
		return nil
	}
	return devices
}

// joinTiles puts the tiles of each of Intel's cards together, such as 0.0 and 0.1.
func joinTiles(tiles []string) (cards []string) {
	last := ""
	for _, tile := range tiles {
		card, _, _ := strings.Cut(tile, ".")
		if len(cards) > 0 && card == last {
			cards[len(cards)-1] += "," + tile
		} else {
			cards = append(cards, tile)
		}
		last = card
	}
	return cards
}

// hostHasAMDGPUs goes by the drivers' devices, since Slurm may set every vendor's variable on any node.
func hostHasAMDGPUs() bool {
	_, noAMD := os.Stat("/dev/kfd")
	_, noNVIDIA := os.Stat("/dev/nvidiactl")
	return noAMD == nil && noNVIDIA != nil
}
