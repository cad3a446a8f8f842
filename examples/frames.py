"""grainwise on frames, with simulated students. Each paragraph could be a notebook's cell."""

import grainwise

log, skills, students, exam = grainwise.simulate(students=100, responses=300, learning=True)

# Each response is predicted before it is learned, and the predictions line up with the log.
engine = grainwise.Engine(skills=skills)
predictions = engine.replay(log)
print(log.assign(p_correct=predictions.p_correct, skills=predictions.skills).tail())

# As the last line of a cell, a student or a class shows its page.
student = engine.student("s001")
print(f"{student['student']} is tracked by {student['level']}: {student['reason']}")
print(engine.mastery("s001", tracked=True)[["node", "status", "known"]].head())
print(engine.forecast(exam).merge(students[["student", "score"]]).head())
print(engine.export("items").nlargest(3, "difficulty")[["item", "responses", "difficulty", "difficulty_se"]])

# A live response, and what to serve after it.
print(engine.observe("s001", "q0001", True))
print([item["item"] for item in engine.next("s001", limit=3)["items"]])

print(grainwise.cross_validate(log, skills))

# Do the skills say more than the same names dealt out at random?
shuffled = skills.skill.sample(frac=1, random_state=1).to_numpy()
print(grainwise.compare(log, skills[["item", "skill"]].assign(shuffled=shuffled)))
