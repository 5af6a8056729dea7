package agent

// custom runs agent.command: the prompt is on its stdin, and all of its stdout is its reply.
var custom = &Adapter{name: "the agent", newParser: func() parser { return &plainParser{} }}

// maxPlainReply is how much of the end of a reply is kept.
const maxPlainReply = 1 << 20

type plainParser struct{ reply []byte }

func (p *plainParser) parse(line []byte) []Event {
	if line == nil {
		return []Event{{reply: new(string(p.reply)), turns: 1}}
	}
	p.reply = append(append(p.reply, line...), '\n')
	if len(p.reply) > 2*maxPlainReply {
		p.reply = append([]byte(nil), p.reply[len(p.reply)-maxPlainReply:]...)
	}
	return []Event{{text: string(line)}}
}
