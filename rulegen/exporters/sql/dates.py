"""The functions and the arithmetic of dates, in one dialect."""

from datetime import date

from rulegen.exporters.layout import Code, Group
from rulegen.exporters.lowering.nodes import Constant, Operation, Operator, Scalar, Variable, constant
from rulegen.exporters.sql.syntax import Arm, case, in_form, series
from rulegen.exporters.sql.values import ATOM, SqlValues
from rulegen.interpreter.numbering import SECONDS_A_DAY
from rulegen.interpreter.operations import arithmetic
from rulegen.model import Type


def is_shift(node: Scalar) -> bool:
    return isinstance(node, Operation) and node.operator is Operator.ADD_DAYS


class DateFunctions:
    """Where the dialect has no date functions, they work on counts of days and of seconds."""

    def __init__(self, sql: SqlValues) -> None:
        self.sql, self.syntax, self.steps, self.calendar = sql, sql.syntax, sql.steps, sql.dialect.calendar
        self._counts: dict[Scalar, Code] = {}

    def weekday(self, moment: Scalar) -> Code:
        return in_form(self.calendar.weekday, self.days(moment))

    def days_between(self, later: Scalar, earlier: Scalar) -> Code:
        return in_form(self.calendar.days_between, self.days(later), self.days(earlier))

    def seconds_between(self, later: Scalar, earlier: Scalar) -> Code:
        return in_form(self.calendar.seconds_between, self._seconds(later), self._seconds(earlier))

    def add_days(self, day: Scalar, amount: Scalar) -> Code:
        return self.steps.through(self.calendar.from_days, self._shifted(day, amount), ("days",), Type.NUMBER)

    def days(self, moment: Scalar) -> Code:
        """A date in the form that is subtracted, moved and compared with a moved one."""
        if not self.calendar.to_days:
            return self.sql.value(moment)
        if isinstance(moment, Constant) and isinstance(moment.value, date):
            return str(moment.value.toordinal() + 305)
        if moment not in self._counts:
            words = moment.words if isinstance(moment, Variable) else ()
            if isinstance(moment, Operation) and is_shift(moment):
                count = self._shifted(*moment.operands)
            else:
                text = self.steps.shared(("date",), Type.TEXT, self.sql.value(moment))
                months = self.steps.shared(
                    (*words, "months"), Type.NUMBER, in_form(self.calendar.to_months, text)
                )
                count = in_form(self.calendar.to_days, months, text)
            self._counts[moment] = self.steps.shared((*words, "days"), Type.NUMBER, count)
        return self._counts[moment]

    def _shifted(self, moment: Scalar, amount: Scalar) -> Code:
        """NULL where the days are not whole or the year would leave 1 to 9999, as an engine might stop."""
        calendar = self.calendar
        day, days = self.steps.shared(("date",), Type.DATE, self.days(moment)), self.sql.plain(amount, ATOM)
        if isinstance(amount, Constant) and isinstance(amount.value, float):
            op, end = ("<=", date.max) if amount.value > 0 else (">=", date.min)
            if (limit := arithmetic("-", end, amount.value)) is not None:
                day = case([Arm(Group(day, f" {op} ", self.days(constant(limit))), day)])
                return in_form(calendar.add_days, day, days)
        days = self.steps.shared(("days",), Type.NUMBER, days)
        low, high = (
            in_form(calendar.days_between, self.days(constant(x)), day) for x in (date.min, date.max)
        )
        is_whole = Group(days, " = ", in_form(self.sql.dialect.floor, days))
        is_within = Group(days, " BETWEEN ", low, " AND ", high)
        return in_form(calendar.add_days, day, case([Arm(series("AND", [is_whole, is_within]), days)]))

    def _seconds(self, moment: Scalar) -> Code:
        if not self.calendar.to_days:
            return self.sql.value(moment)
        text = self.steps.shared(("moment",), Type.DATETIME, self.sql.value(moment))
        clock = in_form(self.calendar.seconds_of_day, text)
        return in_form(f"(CAST({{0}} AS BIGINT) * {SECONDS_A_DAY} + {{1}})", self.days(moment), clock)
