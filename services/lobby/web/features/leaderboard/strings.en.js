export default {
  "leaders.who":
    "Players with a settled rating who have played lately, against many rivals whom they didn’t choose. Your profile says what you still need.",
  "leaders.none": "Nobody is here yet. It could be you.",
};
