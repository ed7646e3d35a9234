package attempt

import (
	"fmt"
	"strings"
	"testing"
)

func TestSlotsShareGPUsOfEveryVendor(t *testing.T) {
	for _, c := range []struct {
		job   string
		onAMD bool
		want  string
	}{
		{"CUDA_VISIBLE_DEVICES=MIG-a,MIG-b", false, "[[CUDA_VISIBLE_DEVICES=MIG-a] [CUDA_VISIBLE_DEVICES=MIG-b]]"},
		{"ROCR_VISIBLE_DEVICES=4,6,7", true, "[[ROCR_VISIBLE_DEVICES=4] [ROCR_VISIBLE_DEVICES=6]]"},
		{"HIP_VISIBLE_DEVICES=2,3", true, "[[HIP_VISIBLE_DEVICES=2] [HIP_VISIBLE_DEVICES=3]]"},
		{"GPU_DEVICE_ORDINAL=2,3 CUDA_VISIBLE_DEVICES=", false, "[[GPU_DEVICE_ORDINAL=2] [GPU_DEVICE_ORDINAL=3]]"},
		{"ZE_AFFINITY_MASK=0.0,0.1,3.0,3.1", false, "[[ZE_AFFINITY_MASK=0.0,0.1] [ZE_AFFINITY_MASK=3.0,3.1]]"},
		{"ZE_AFFINITY_MASK=1.0,1.1", false, "[[ZE_AFFINITY_MASK=1.0] [ZE_AFFINITY_MASK=1.1]]"},
		{"CUDA_VISIBLE_DEVICES=0,1 ROCR_VISIBLE_DEVICES=0,1", false, "[CUDA_VISIBLE_DEVICES=1 ROCR_VISIBLE_DEVICES=1]]"},
		{"CUDA_VISIBLE_DEVICES=0,1 ROCR_VISIBLE_DEVICES=0,1", true, "[CUDA_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES=1]]"},
		{"ROCR_VISIBLE_DEVICES=0", true, `gave its job ROCR_VISIBLE_DEVICES="0"`},
		{"", false, "gave its job none of CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES"},
	} {
		if got := fmt.Sprint(shareGPUs(strings.Fields(c.job), 2, 1, c.onAMD)); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.job, got, c.want)
		}
	}
}
