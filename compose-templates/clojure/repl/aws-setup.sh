#!/bin/bash
# Creates the configured buckets and queues, then runs the project's own set-up command.
# It runs at every start, because LocalStack forgets its resources when it stops.
set -euo pipefail

request() {
	local service=$1 path=$2
	shift 2
	curl --silent --show-error --fail --output /dev/null --max-time 120 \
		--aws-sigv4 "aws:amz:$AWS_REGION:$service" --user "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
		"$@" "$AWS_ENDPOINT_URL/$path"
}

create_bucket() {
	local body=
	if request s3 "$1" --head 2>/dev/null; then return; fi
	# S3 refuses a location in us-east-1 and demands one everywhere else.
	if [[ $AWS_REGION != us-east-1 ]]; then
		body="<CreateBucketConfiguration><LocationConstraint>$AWS_REGION</LocationConstraint></CreateBucketConfiguration>"
	fi
	request s3 "$1" --request PUT --header 'Content-Type: application/xml' --data "$body"
}

create_queue() {
	local fifo=()
	if [[ $1 == *.fifo ]]; then fifo=(--data 'Attribute.1.Name=FifoQueue&Attribute.1.Value=true'); fi
	request sqs '' --data 'Action=CreateQueue&Version=2012-11-05' --data-urlencode "QueueName=$1" "${fifo[@]}"
}

fail() {
	echo "AWS set-up: $1" >&2
	exit 1
}

read -ra buckets <<<"${REPL_AWS_BUCKETS//,/ }"
read -ra queues <<<"${REPL_AWS_QUEUES//,/ }"
if ((${#buckets[@]} + ${#queues[@]} > 0)) && [[ -z ${AWS_ENDPOINT_URL:-} ]]; then
	fail 'REPL_AWS_BUCKETS and REPL_AWS_QUEUES need the localstack add-on; list it under "addons" in sandbox.yaml'
fi

for bucket in "${buckets[@]}"; do
	create_bucket "$bucket" || fail "cannot create bucket \"$bucket\""
	echo "AWS set-up: bucket $bucket is ready"
done
for queue in "${queues[@]}"; do
	create_queue "$queue" || fail "cannot create queue \"$queue\""
	echo "AWS set-up: queue $queue is ready"
done
if [[ -n $REPL_AWS_SETUP ]]; then
	bash -c "$REPL_AWS_SETUP" || fail "REPL_AWS_SETUP exited with code $?"
fi
