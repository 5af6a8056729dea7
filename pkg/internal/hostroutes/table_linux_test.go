package hostroutes

import (
	"fmt"
	"testing"

	"gotest.tools/v3/assert"
)

func TestParseTable(t *testing.T) {
	const table = "Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\tMTU\tWindow\tIRTT\n" +
		"eth0\t00000000\t0101A8C0\t0003\t0\t0\t0\t00000000\t0\t0\t0\n" +
		"tun0\t0000C80A\t00000000\t0001\t0\t0\t0\t0000FFFF\t0\t0\t0\n"
	assert.Equal(t, fmt.Sprint(parseTable(table)), "[0.0.0.0/0 10.200.0.0/16]")
}
