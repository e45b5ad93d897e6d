export default {
  "leaders.who": "Accounts with five rated matches or more.",
  "leaders.none": "Nobody is here yet. It could be you.",
};
