# From the answer to sweep.graphql to the numbers of the pull requests whose verdict may be out of date.

# A gate reads a pull request up to this many seconds before it sets the status.
def reading_time: 300;

def last_change: [.lastEditedAt, .reviews.nodes[][], .timelineItems.nodes[].createdAt | values | fromdate] | max;

# With no verdict yet, nothing green stands, and the end of the tests brings one.
def decided: .commits.nodes[0].commit.status.context.createdAt | values | fromdate;

.data.repository.pullRequests.nodes[] | select(last_change > decided - reading_time) | .number
