"""Everyday workplace English. Entries match in any inflection.

A line holds words that can stand for each other. Sharing a line is not transitive, so a word may be on several.
Things of one kind (laptop, monitor) never share a line.
"""

SYNONYMS = """
vacation, holiday, annual leave, pto, paid time off, time off, day off, vacation time, holiday leave, vacation leave
leave, time off, day off
public holiday, bank holiday, national holiday, federal holiday, statutory holiday
sick, ill, unwell, sickness, illness
doctor note, sick note, medical certificate, doctor certificate, fit note, medical note
bereavement, compassionate
salary, pay, wage, paycheck, compensation, base pay
pay, paid, payment, payout, pay out, paid out, compensate
pay, paid, cover, fund, pay the cost, cover the cost
cover, include, coverage
payslip, pay slip, pay stub, paystub, salary slip, wage slip, pay statement
raise, pay rise, pay raise, salary increase, pay increase
reimburse, refund, pay back, paid back, money back, claim back, repay
reimburse, expense, claim, claim back, reimbursable
expense report, expense claim, expense, reimbursement claim, reimbursement request
allowance, stipend, budget, subsidy
allowance, entitlement, quota
per diem, daily allowance
limit, cap, maximum, max, ceiling, at most, upper limit, the most
minimum, min, at least
cost, price, fee, charge
benefit, perk
pension, retirement
plan, scheme, program, programme
health insurance, medical insurance, health plan, medical plan, healthcare, health cover, health coverage
bank details, bank account, bank information, banking details, bank account details, bank info
detail, information, info
employee, staff, worker, staff member, people
colleague, coworker, co worker, teammate
manager, boss, supervisor, line manager
new hire, new joiner, new starter, new employee, newcomer, new staff
customer, client
vendor, supplier
visitor, guest
child, children, kid
spouse, husband or wife
hr, human resources, people team, hr team, hr department
infotech, infotech team, infotech department, infotech support, tech support, helpdesk, help desk, service desk
resign, quit, resignation, hand in notice, leave the company
fire, dismiss, terminate, sack
layoff, laid off, redundancy, redundant
hire, recruit
job, role, position
vacancy, job opening, open position, open role
probation, probation period, probationary period, trial period
notice, notice period
review, appraisal, evaluation, assessment
training, course, learning, training course
remote, from home, at home
wfh, work from home, work remotely, remote work, home working, work at home, telework, telecommute
abroad, overseas, another country, other country, foreign country, international, outside the country
office, workplace
in the office, on site, onsite, in office
canteen, cafeteria
meeting room, conference room
parking, park, car park, parking lot, parking space, parking spot
badge, key card, keycard, access card, id card, access badge, id badge
laptop, computer, notebook
phone, mobile, mobile phone, cell phone, cellphone, smartphone
monitor, screen, display
equipment, hardware, gear, kit
software, app, application, program, tool
email, e mail, mail
wifi, wi fi, wireless, wireless network, wifi network
2fa, mfa, two factor authentication, multi factor authentication, two factor, two factor auth, 2 factor authentication
sso, single sign on
nda, non disclosure agreement, confidentiality agreement
login, log in, sign in, log on, log into, sign into, logon
logout, log out, sign out, log off
taxi, cab
car, vehicle
bike, bicycle, cycle
flight, fly, plane ticket, airfare, air travel
trip, travel, journey, business trip, business travel, work trip, work travel
hotel, accommodation, lodging
meal, food
gift, present
contract, agreement
document, doc, file, paperwork
problem, issue, trouble
error, mistake
wrong, incorrect
broken, break, broke, damaged, faulty
lose, lost, misplace, missing
steal, stolen, stole, theft
forget, forgot, forgotten
approve, sign off, signs off on, authorize, authorise, approval, permission
reject, decline, deny, refuse, turn down
request, ask, apply, put in, application
request, order
submit, file, hand in, send in, turn in, send, sent, put in, submission, lodge
submit, claim
raise, open, file, log, submit, create
report, flag
record, log, track, enter
book, reserve, reservation
book, schedule, arrange, organize, organise, set up
book, request
buy, bought, purchase
change, update, edit, modify, amend, alter, correct
change, switch, swap
reset, recover
replace, replacement, swap
fix, repair, resolve
cancel, withdraw, call off
delete, remove, erase
renew, extend, extension
setup, set up, configure, configuration, install
enable, turn on, activate, switch on
disable, turn off, deactivate, switch off
enroll, enrol, sign up, register, join, opt in, opt into, registration
connect, join, access
contact, reach, reach out, talk, speak, ask, get in touch, get hold of, go to
tell, notify, inform, let know
handle, responsible, in charge, manage, own, look after, deal with, take care of
start, begin, commence, kick off
end, finish, stop
expire, run out, lapse, expiry
close, shut
return, send back, give back, hand back, bring back
keep, kept, retain, store, retention
carry over, roll over, carry forward, rollover, carryover
move, transfer, switch
move, relocate
attend, go to
choose, pick, select
collect, pick up
spend, spent
calculate, work out, compute, determine
accrue, earn, accumulate, build up
mean, meaning, stand for, definition
help, support, assistance
refer, referral
verify, verification, proof, confirm
unused, leftover, remaining, left, untaken, balance
extra, additional, more
another, different, other
personal, private, own
year, annual, yearly, annum
month, monthly
week, weekly
day, daily
before, prior, ahead of
in advance, ahead, beforehand, ahead of time
over, above, more than, exceed, greater than
under, below, less than, fewer than
next, upcoming
last, previous
free, free of charge, complimentary
fast, quick
large, big
maintain, look after, service
handle, run, lead, in charge, head, responsible
send, ship, post, mail, sent, send out, sent out
parcel, package
rent, hire, rental
representative, rep
leave, depart
restore, recover, get back, retrieve
set, set up
join, become a member
give, provide, leave
budget, spend, spending limit
limit, spending limit
tax, taxable, pay tax
hours, opening hours, open
working hours, work hours, hours, business hours
stock, share, equity
complain, complaint, grievance
goal, objective, target
id, identification
photo, picture
admin, administrator
repo, repository
org chart, organization chart
team, department
drink, beverage
delay, late
postpone, defer, push back
reschedule, move
increase, raise
reduce, lower, decrease
donate, donation
wear, put on
talk, speak, discuss
display, show
shop, store
secure, safe
marriage, wedding, marry
pregnant, pregnancy
injury, injured, hurt
counseling, counselling, therapy
tuition, tuition fee, course fee
usa, united states
uk, united kingdom, britain
nyc, new york, new york city
$, dollar, usd
€, euro, eur
£, pound, gbp
%, percent, per cent, percentage
"""

# These add nothing when one side has them. Two from different lines, one on each side, ask different things.
LIGHT_VERBS = """
get, got, receive, obtain, have, has, entitled, eligible, qualify, offer, provide, available, given, exist, take
find, found, see, view, check, look up, located, location, access, download, read, get, available
make, create, set up, get
happen, held, hold, occur, take place, have, scheduled, run
"""

# Words that go without saying, given what is asked for: "When is it due?" is "When must I submit it by?"
IMPLIED = {
    "deadline": "submit",
    "where": "keep",
    "amount": "cost, coverage, worth",
    "duration": "wait, valid",
    "who": "contact, handle",
    "how": "request, order",
}
# "What is the X?" asks for a count or a length of time only if X is one of these.
MEASURES = "limit, minimum, allowance, entitlement, notice, probation, retention, balance"

IRREGULAR = {"paid": "pay", "sent": "send", "taken": "take", "took": "take", "brought": "bring", "told": "tell"}
# Their stems would be those of other words.
UNSTEMMED = frozenset(("employer", "employers", "internal", "internally", "international", "personal", "evening"))

FILLER = frozenset(
    """a an the this that these those some any each every per there here am is are be been being was were do does
    did doing done will would shall my our your their its his her mine ours myself they them he she one someone anyone
    somebody anybody something anything and or but so then as if when while during whether what which who how where
    please just actually exactly really also still even ever currently now usually normally typically generally
    basically roughly approximately total overall official standard usual current general exact right proper best
    policy policies rule rules guideline guidelines guidance process procedure step steps way ways go goes going come
    want like thing things kind sort type case regarding concerning around able period""".split()  # noqa: SIM905
)
PREPOSITIONS = frozenset(("to", "into", "from", "for", "of", "in", "on", "at", "by", "with", "about", "than", "via"))
