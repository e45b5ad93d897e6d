export default {
  "follows.add": "Follow",
  "follows.remove": "Unfollow",
  "blocks.add": "Block",
  "blocks.remove": "Unblock",
  "relation.challenge": "Challenge",
  "relation.score": "Your score: {score}",
  "relation.new": "You haven’t played each other yet.",
  "relation.blocked": "You have blocked this player. They are not told.",
};
